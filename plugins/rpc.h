/* An MCP server on stdin and stdout that offers a table of tools, one request at a time. */
#ifndef RPC_H
#define RPC_H

#include <jansson.h>
#include <stddef.h>

struct rpc_tool {
    const char *name;
    const char *description;
    /* JSON Schema as text. It only informs the client: call() must check its own arguments. */
    const char *input_schema;
    /* Borrows arguments (NULL if none were sent); returns rpc_success() or rpc_failure(). */
    json_t *(*call)(const json_t *arguments);
};

struct rpc_server {
    const char *name;
    const char *version;
    const struct rpc_tool *tools;
    size_t tool_count;
};

/* Returns at the end of input; exits if stdin or stdout fails. */
void rpc_serve(const struct rpc_server *server);

/* A tool's result. Takes over the reference to data, which must be an object. */
json_t *rpc_success(json_t *data);

/* A tool's failure, in words that the model will read and can act on. */
__attribute__((format(printf, 1, 2))) json_t *rpc_failure(const char *format, ...);

#endif
