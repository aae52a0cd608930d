#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# The two most used browser servers, unchanged, with the distribution's Chromium and no limit raised.
load ../helpers

PAGE=http://v4.lab.test:8080/
WORDS='Sandboxed browsers render readable text'

setup_file() {
    mkdir /opt/plugins/browser /srv/www
    tar -C /run/lab/checkout/tests/real -c --exclude={@oven,'node2?-*'} node_modules |
        tar -C /opt/plugins/browser -x --no-same-owner
    chmod -R a+rX,go-w /opt/plugins/browser
    echo "<body style='font: 40px sans-serif'>$WORDS" >/srv/www/index.html
    ip netns exec world /usr/bin/python3 -m http.server -d /srv/www 8080 &>/dev/null 3>&- &
    echo $! >/srv/www/pid
    eventually sh -c "$REACH connect,v4.lab.test,8080 | grep -q open"
}

teardown_file() { kill "$(</srv/www/pid)"; }

# screenshot_reads CLIENT-STEP...: the last step's picture holds the page's words.
screenshot_reads() {
    run -0 --separate-stderr client "$@" -- mcp-launcher --profile=external --plugin=browser
    jq -r '.content[] | select(.type == "image") | .data' <<<"${lines[-1]}" | base64 -d >"$BATS_TEST_TMPDIR/shot"
    same "$(OMP_THREAD_LIMIT=1 tesseract "$BATS_TEST_TMPDIR/shot" - 2>/dev/null | head -1)" "$WORDS"
}

playwright() {
    manifest browser 'command = node' arg\ =\ {/app/node_modules/@playwright/mcp/cli.js,--headless,--no-sandbox} \
        'arg = --executable-path=/usr/bin/chromium' 'env = PWD=/tmp' "$@"
    screenshot_reads --call browser_navigate "{\"url\": \"$PAGE\"}" --call browser_take_screenshot '{}'
}

@test "@playwright/mcp opens a page and returns a screenshot with readable text" {
    playwright
}

@test "so it does behind the relay" {
    playwright 'host = v4.lab.test:8080'
}

@test "so does chrome-devtools-mcp" {
    manifest browser 'command = node' 'arg = /app/node_modules/.bin/chrome-devtools-mcp' \
        arg\ =\ --{headless,chrome-arg=--no-sandbox,executable-path=/usr/bin/chromium,no-usage-statistics,no-performance-crux}
    screenshot_reads --call new_page "{\"url\": \"$PAGE\"}" --call take_screenshot '{"pageId": 2}'
}
