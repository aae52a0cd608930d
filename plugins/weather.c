/* An example plugin: one tool that asks Open-Meteo for the weather. */
#include "mcp_plugin.h"
#include "rpc.h"

#include <curl/curl.h>
#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define URL_FORMAT                                                                                 \
    "https://api.open-meteo.com/v1/forecast?latitude=%.4f&longitude=%.4f&timezone=auto"            \
    "&current=temperature_2m,relative_humidity_2m,precipitation,weather_code,wind_speed_10m"       \
    "&daily=temperature_2m_max,temperature_2m_min,precipitation_sum,weather_code"

/* The data's licence requires this. */
#define CREDIT                                                                                     \
    "Weather data by Open-Meteo (https://open-meteo.com/), "                                       \
    "CC BY 4.0 (https://creativecommons.org/licenses/by/4.0/)"

struct response {
    long status;
    size_t length;
    char body[64 * 1024]; /* a week's forecast is about 1 KiB */
};

static size_t collect(char *data, size_t size, size_t count, void *context) {
    struct response *response = context;
    size_t length = size * count;
    if (length > sizeof response->body - response->length)
        return 0; /* ends the transfer with CURLE_WRITE_ERROR */
    memcpy(response->body + response->length, data, length);
    response->length += length;
    return length;
}

/* By default libcurl checks the certificate and the host name, and follows no redirect. */
static CURLcode fetch(const char *url, struct response *response) {
    CURL *curl = curl_easy_init();
    if (!curl)
        return CURLE_FAILED_INIT;
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, 8L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, 10L);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, response);
    CURLcode code = curl_easy_perform(curl);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &response->status);
    curl_easy_cleanup(curl);
    return code;
}

static json_t *to_result(const struct response *response) {
    json_t *data = json_loadb(response->body, response->length, 0, NULL);
    if (response->status == 200 && json_is_object(json_object_get(data, "current"))) {
        json_object_set_new(data, "attribution", json_string(CREDIT));
        return rpc_success(data);
    }
    const char *reason = json_string_value(json_object_get(data, "reason"));
    json_t *failure = rpc_failure("Open-Meteo answered HTTP %ld: %s", response->status,
        reason ? reason : "the reply is not a forecast");
    json_decref(data);
    return failure;
}

static bool get_degrees(const json_t *arguments, const char *name, double limit, double *degrees) {
    const json_t *value = json_object_get(arguments, name);
    *degrees = json_number_value(value);
    return json_is_number(value) && *degrees >= -limit && *degrees <= limit;
}

static json_t *get_weather(const json_t *arguments) {
    double latitude, longitude;
    if (!get_degrees(arguments, "latitude", 90, &latitude))
        return rpc_failure("latitude must be a number from -90 to 90");
    if (!get_degrees(arguments, "longitude", 180, &longitude))
        return rpc_failure("longitude must be a number from -180 to 180");

    char url[512];
    snprintf(url, sizeof url, URL_FORMAT, latitude, longitude);
    struct response response = {0};
    CURLcode code = fetch(url, &response);
    if (code == CURLE_WRITE_ERROR)
        return rpc_failure("Open-Meteo's reply is too large");
    if (code != CURLE_OK)
        return rpc_failure("Cannot reach Open-Meteo: %s", curl_easy_strerror(code));
    return to_result(&response);
}

static const struct rpc_tool tools[] = {
    {
        .name = "get_weather",
        .description = "Current weather and a 7-day forecast for a place, given in WGS84 degrees. "
                       "Times are local to the place; weather_code is a WMO code.",
        .input_schema =
            "{\"type\": \"object\", \"required\": [\"latitude\", \"longitude\"], \"properties\": {"
            "\"latitude\": {\"type\": \"number\", \"minimum\": -90, \"maximum\": 90},"
            "\"longitude\": {\"type\": \"number\", \"minimum\": -180, \"maximum\": 180}}}",
        .call = get_weather,
    },
};

void mcp_main(void) {
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        errx(EXIT_FAILURE, "cannot initialise libcurl");
    rpc_serve(&(struct rpc_server){
        .name = "weather",
        .version = "1.0.0",
        .tools = tools,
        .tool_count = sizeof tools / sizeof *tools,
    });
    curl_global_cleanup();
}
