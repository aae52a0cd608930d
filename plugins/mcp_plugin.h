/* The interface between mcp-launcher and a native plugin. */
#ifndef MCP_PLUGIN_H
#define MCP_PLUGIN_H

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Called once, inside the sandbox. Stdin and stdout carry MCP, so log to stderr.
 * Returning exits with status 0; to fail, call exit().
 */
__attribute__((visibility("default"))) void mcp_main(void);

#ifdef __cplusplus
}
#endif

#endif
