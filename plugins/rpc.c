/*
 * MCP has two styles, and this loop serves both. Older clients agree on a revision once, with
 * "initialize". Since 2026-07-28 there is no handshake: each request names its revision in _meta.
 *
 * In json_pack formats, "o" takes over a reference and "O" adds one.
 */
#include "rpc.h"

#include <err.h>
#include <regex.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define META "io.modelcontextprotocol/"
#define STATELESS_REVISION "2026-07-28"
#define BATCH_REVISION "2025-03-26" /* the only one with JSON-RPC batches */
#define CACHE_MS 3600000

#define BLANKS " \t\r\n"
#define NUMBER_PATTERN "-?(0|[1-9][0-9]*)(\\.[0-9]+)?([eE][-+]?[0-9]+)?"
#define STRING_PATTERN "\"([^\"\\\x01-\x1f]|\\\\[\"\\/bfnrt]|\\\\u[0-9a-fA-F]{4})*\""
#define ID_PATTERN "^(" NUMBER_PATTERN "|" STRING_PATTERN ")$"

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

static bool is_blank(const char *text, size_t length) {
    return strspn(text, BLANKS) >= length;
}

/* The index of the next comma, colon or closing bracket that is outside all strings and nesting. */
static size_t end_of_part(const char *text, size_t length, size_t start) {
    size_t depth = 0;
    bool in_string = false;
    for (size_t i = start; i < length; i++) {
        if (text[i] == '"')
            in_string = !in_string;
        else if (in_string)
            i += text[i] == '\\';
        else if (text[i] == '[' || text[i] == '{')
            depth++;
        else if (depth == 0 && text[i] && strchr(",:]}", text[i]))
            return i;
        else if (text[i] == ']' || text[i] == '}')
            depth--;
    }
    return length;
}

/*
 * Cuts an array into the texts of its items, or an object into those of its keys and values in
 * turn, without parsing them. Returns NULL if the text is something else, is empty or is cut short.
 */
static json_t *split(const char *text, size_t length, char opening, char closing) {
    size_t end = strspn(text, BLANKS);
    if (text[end] != opening)
        return NULL;
    json_t *parts = json_array();
    char separator;
    do {
        separator = opening == '{' && json_array_size(parts) % 2 == 0 ? ':' : ',';
        size_t start = end + 1 + strspn(text + end + 1, BLANKS);
        end = end_of_part(text, length, start);
        size_t size = end - start;
        while (size > 0 && is_blank(text + start + size - 1, 1))
            size--;
        if (size == 0)
            break;
        json_array_append_new(parts, json_stringn_nocheck(text + start, size));
        if (separator == ',' && text[end] == closing && is_blank(text + end + 1, length - end - 1))
            return parts;
    } while (text[end] == separator);
    json_decref(parts);
    return NULL;
}

/* The text of a value among an object's parts, or NULL. As in Jansson, the last one counts. */
static const char *find_member(const json_t *parts, const char *name) {
    const char *found = NULL;
    for (size_t i = 0; i < json_array_size(parts); i += 2) {
        const char *quoted = json_string_value(json_array_get(parts, i));
        json_t *key = json_loads(quoted, JSON_DECODE_ANY, NULL);
        if (equals(json_string_value(key), name))
            found = json_string_value(json_array_get(parts, i + 1));
        json_decref(key);
    }
    return found;
}

/* Whether the text can be copied into a reply as its id, and leave that reply valid JSON. */
static bool is_id(const char *text) {
    regex_t pattern;
    if (regcomp(&pattern, ID_PATTERN, REG_EXTENDED | REG_NOSUB) != 0)
        errx(EXIT_FAILURE, "out of memory");
    json_t *utf8 = json_string(text);
    bool valid = utf8 && regexec(&pattern, text, 0, NULL, 0) == 0;
    json_decref(utf8);
    regfree(&pattern);
    return valid;
}

/* A client waits until it sees its id. Jansson may be unable to hold that, so it stays text. */
static bool print_parse_error(const char *text, size_t length, const char *prefix) {
    json_t *parts = split(text, length, '{', '}');
    const char *id = find_member(parts, "id");
    bool is_response = find_member(parts, "result") || find_member(parts, "error");
    bool wants_reply = find_member(parts, "method") ? id != NULL : !is_response;
    if (wants_reply) {
        printf("%s{\"jsonrpc\":\"2.0\",", prefix);
        if (id && is_id(id))
            printf("\"id\":%s,", id);
        printf("\"error\":{\"code\":%d,\"message\":\"%s\"}}", PARSE_ERROR,
            "Not JSON, or it holds a NUL, bad Unicode, a huge number or too deep a nesting");
    }
    json_decref(parts);
    return wants_reply;
}

/* Prints the prefix and the reply to one message. Returns false if that needs no reply. */
static bool print_reply(
    const struct rpc_server *server, const char *text, size_t length, const char *prefix) {
    /* Jansson also refuses \u0000, so every string that a tool sees is a whole C string. */
    json_t *message = json_loadb(text, length, JSON_DECODE_ANY, NULL);
    if (!message)
        return print_parse_error(text, length, prefix);
    json_t *reply = answer_message(server, message);
    json_decref(message);
    if (!reply)
        return false;
    if (fputs(prefix, stdout) == EOF || json_dumpf(reply, stdout, DUMP_FLAGS) != 0)
        err(EXIT_FAILURE, "cannot write to stdout");
    json_decref(reply);
    return true;
}

/* Each message is parsed alone, so that a bad one does not cost the others their replies. */
static void answer_batch(const struct rpc_server *server, const json_t *batch) {
    bool begun = false;
    for (size_t i = 0; i < json_array_size(batch); i++) {
        const json_t *part = json_array_get(batch, i);
        const char *prefix = begun ? "," : "[";
        if (print_reply(server, json_string_value(part), json_string_length(part), prefix))
            begun = true;
    }
    if (begun)
        puts("]");
}

static void answer_line(const struct rpc_server *server, const char *line, size_t length) {
    json_t *batch = equals(agreed_revision, BATCH_REVISION) ? split(line, length, '[', ']') : NULL;
    if (batch)
        answer_batch(server, batch);
    else if (print_reply(server, line, length, ""))
        putchar('\n');
    json_decref(batch);
}

void rpc_serve(const struct rpc_server *server) {
    char *line = NULL;
    size_t capacity = 0;
    ssize_t length;
    while ((length = getline(&line, &capacity, stdin)) > 0) {
        if (is_blank(line, (size_t)length))
            continue;
        answer_line(server, line, (size_t)length);
        if (fflush(stdout) != 0 || ferror(stdout))
            err(EXIT_FAILURE, "cannot write to stdout");
    }
    if (!feof(stdin))
        err(EXIT_FAILURE, "cannot read stdin");
    free(line);
}
