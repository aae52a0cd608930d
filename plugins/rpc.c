/*
 * MCP has two styles, and this loop serves both. Older clients agree on a revision once, with
 * "initialize". Since 2026-07-28 there is no handshake: each request names its revision in _meta.
 *
 * In json_pack formats, "o" takes over a reference and "O" adds one.
 */
#include "rpc.h"

#include <err.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define META "io.modelcontextprotocol/"
#define STATELESS_REVISION "2026-07-28"
#define BATCH_REVISION "2025-03-26" /* the only one with JSON-RPC batches */
#define CACHE_MS 3600000

/* Jansson's default of 17 digits would print 52.52 as 52.520000000000003. */
#define DUMP_FLAGS (JSON_COMPACT | JSON_REAL_PRECISION(15))

enum {
    PARSE_ERROR = -32700,
    INVALID_REQUEST = -32600,
    METHOD_NOT_FOUND = -32601,
    INVALID_PARAMS = -32602,
    INTERNAL_ERROR = -32603,
    UNSUPPORTED_REVISION = -32022,
};

static const char *const handshake_revisions[] = {
    "2025-11-25", "2025-06-18", BATCH_REVISION, "2024-11-05"};
static const char *agreed_revision; /* NULL until "initialize" */

json_t *rpc_success(json_t *data) {
    /* Older clients read only the text, so the data goes in both places. */
    char *text = json_dumps(data, DUMP_FLAGS);
    json_t *result = json_pack("{s:[{s:s, s:s}], s:o}", "content", "type", "text", "text", text,
        "structuredContent", data);
    free(text);
    return result;
}

json_t *rpc_failure(const char *format, ...) {
    va_list args;
    va_start(args, format);
    json_t *text = json_vsprintf(format, args);
    va_end(args);
    return json_pack(
        "{s:[{s:s, s:o}], s:b}", "content", "type", "text", "text", text, "isError", true);
}

static bool equals(const char *text, const char *expected) {
    return text && strcmp(text, expected) == 0;
}

static const char *get_string(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static json_t *error_reply(int code, const char *message) {
    return json_pack("{s:{s:i, s:s}}", "error", "code", code, "message", message);
}

static json_t *result_reply(json_t *result) {
    if (!result)
        return error_reply(INTERNAL_ERROR, "Could not build the result");
    return json_pack("{s:o}", "result", result);
}

static json_t *server_info(const struct rpc_server *server) {
    return json_pack("{s:s, s:s}", "name", server->name, "version", server->version);
}

static json_t *initialize(const struct rpc_server *server, const json_t *params) {
    const char *wanted = get_string(params, "protocolVersion");
    if (!wanted)
        return error_reply(INVALID_PARAMS, "protocolVersion must be a string");

    /* Offer the newest for one we do not know; the client decides whether that will do. */
    agreed_revision = handshake_revisions[0];
    for (size_t i = 0; i < sizeof handshake_revisions / sizeof *handshake_revisions; i++)
        if (equals(wanted, handshake_revisions[i]))
            agreed_revision = handshake_revisions[i];
    return result_reply(json_pack("{s:s, s:{s:{}}, s:o}", "protocolVersion", agreed_revision,
        "capabilities", "tools", "serverInfo", server_info(server)));
}

static json_t *discover(void) {
    return result_reply(json_pack(
        "{s:[s], s:{s:{}}}", "supportedVersions", STATELESS_REVISION, "capabilities", "tools"));
}

static json_t *list_tools(const struct rpc_server *server) {
    json_t *list = json_array();
    for (size_t i = 0; i < server->tool_count; i++) {
        const struct rpc_tool *tool = &server->tools[i];
        json_t *entry = json_pack("{s:s, s:s, s:o}", "name", tool->name, "description",
            tool->description, "inputSchema", json_loads(tool->input_schema, 0, NULL));
        if (json_array_append_new(list, entry) != 0)
            errx(EXIT_FAILURE, "tool %s needs a description and a JSON schema", tool->name);
    }
    return result_reply(json_pack("{s:o}", "tools", list));
}

static json_t *call_tool(const struct rpc_server *server, const json_t *params) {
    const json_t *arguments = json_object_get(params, "arguments");
    if (arguments && !json_is_object(arguments))
        return error_reply(INVALID_PARAMS, "arguments must be an object");
    for (size_t i = 0; i < server->tool_count; i++)
        if (equals(get_string(params, "name"), server->tools[i].name))
            return result_reply(server->tools[i].call(arguments));
    return error_reply(INVALID_PARAMS, "No such tool");
}

/* The methods that both styles share. */
static json_t *serve_tools(
    const struct rpc_server *server, const char *method, const json_t *params) {
    if (equals(method, "tools/list"))
        return list_tools(server);
    if (equals(method, "tools/call"))
        return call_tool(server, params);
    return error_reply(METHOD_NOT_FOUND, "No such method");
}

static json_t *serve_stateless(
    const struct rpc_server *server, const char *method, const json_t *params) {
    const json_t *meta = json_object_get(params, "_meta");
    const char *wanted = get_string(meta, META "protocolVersion");
    if (wanted && !equals(wanted, STATELESS_REVISION))
        return json_pack("{s:{s:i, s:s, s:{s:[s], s:s}}}", "error", "code", UNSUPPORTED_REVISION,
            "message", "Unsupported protocol version", "data", "supported", STATELESS_REVISION,
            "requested", wanted);
    if (!wanted || !json_is_object(json_object_get(meta, META "clientCapabilities")))
        return error_reply(INVALID_PARAMS,
            "Send initialize first, or give _meta both " META "protocolVersion and " META
            "clientCapabilities");

    bool is_discover = equals(method, "server/discover");
    json_t *reply = is_discover ? discover() : serve_tools(server, method, params);
    json_t *result = json_object_get(reply, "result");
    if (!result)
        return reply;
    json_object_set_new(result, "resultType", json_string("complete"));
    json_object_set_new(
        result, "_meta", json_pack("{s:o}", META "serverInfo", server_info(server)));
    if (is_discover || equals(method, "tools/list")) {
        /* The table of tools is constant and the same for every user. */
        json_object_set_new(result, "ttlMs", json_integer(CACHE_MS));
        json_object_set_new(result, "cacheScope", json_string("public"));
    }
    return reply;
}

static json_t *serve_request(
    const struct rpc_server *server, const char *method, const json_t *params) {
    if (params && !json_is_object(params))
        return error_reply(INVALID_PARAMS, "params must be an object");
    if (equals(method, "initialize"))
        return initialize(server, params);
    if (json_object_get(json_object_get(params, "_meta"), META "protocolVersion"))
        return serve_stateless(server, method, params);
    if (equals(method, "ping")) /* allowed even before the handshake */
        return result_reply(json_object());
    if (agreed_revision)
        return serve_tools(server, method, params);
    return serve_stateless(server, method, params);
}

/* MCP forbids a null id, so a reply to a request whose id is unreadable has none. */
static json_t *address_reply(json_t *reply, json_t *id) {
    if (json_object_update_new(reply, json_pack("{s:s, s:O*}", "jsonrpc", "2.0", "id", id)) != 0)
        errx(EXIT_FAILURE, "out of memory");
    return reply;
}

/* Returns NULL for a notification or a response, which must never be answered. */
static json_t *answer_message(const struct rpc_server *server, const json_t *message) {
    const char *method = get_string(message, "method");
    json_t *id = json_object_get(message, "id");
    if (!method && (json_object_get(message, "result") || json_object_get(message, "error")))
        return NULL;
    if (id && !json_is_string(id) && !json_is_integer(id))
        return address_reply(error_reply(INVALID_REQUEST, "id must be a string or integer"), NULL);
    if (!method || !equals(get_string(message, "jsonrpc"), "2.0"))
        return address_reply(error_reply(INVALID_REQUEST, "Not a JSON-RPC 2.0 request"), id);
    if (!id)
        return NULL;
    return address_reply(serve_request(server, method, json_object_get(message, "params")), id);
}

static json_t *answer_batch(const struct rpc_server *server, const json_t *batch) {
    json_t *replies = json_array();
    for (size_t i = 0; i < json_array_size(batch); i++) {
        json_t *reply = answer_message(server, json_array_get(batch, i));
        if (reply)
            json_array_append_new(replies, reply);
    }
    if (json_array_size(replies) > 0)
        return replies;
    json_decref(replies);
    return NULL;
}

static json_t *answer_line(const struct rpc_server *server, const char *line, size_t length) {
    /* Jansson also refuses \u0000, so every string that a tool sees is a whole C string. */
    json_t *message = json_loadb(line, length, JSON_DECODE_ANY, NULL);
    if (!message)
        return address_reply(error_reply(PARSE_ERROR, "Cannot parse the line as JSON"), NULL);
    bool is_batch = json_array_size(message) > 0 && equals(agreed_revision, BATCH_REVISION);
    json_t *reply = is_batch ? answer_batch(server, message) : answer_message(server, message);
    json_decref(message);
    return reply;
}

void rpc_serve(const struct rpc_server *server) {
    char *line = NULL;
    size_t capacity = 0;
    ssize_t length;
    while ((length = getline(&line, &capacity, stdin)) > 0) {
        if (strspn(line, " \t\r\n") == (size_t)length)
            continue;
        json_t *reply = answer_line(server, line, (size_t)length);
        if (!reply)
            continue;
        if (json_dumpf(reply, stdout, DUMP_FLAGS) != 0 || putchar('\n') == EOF || fflush(stdout))
            err(EXIT_FAILURE, "cannot write to stdout");
        json_decref(reply);
    }
    if (!feof(stdin))
        err(EXIT_FAILURE, "cannot read stdin");
    free(line);
}
