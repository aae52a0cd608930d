/* A library that is not a plugin. */
int not_mcp_main;
