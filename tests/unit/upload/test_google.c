/* Google's own addresses appear here only as strings: nothing is sent. */
#include "base/clock.h"
#include "unit.h"
#include "upload/google/api.h"
#include "upload/google/deployment.h"
#include "upload/sender.h"

static void upload_url_defaults_to_google(void **state)
{
    (void)state;
    char *url = google_upload_url(NULL, "my-project");
    assert_string_equal(
        url, "https://cloudprofiler.googleapis.com/v2/projects/my-project/profiles:createOffline");
    free(url);
    url = google_upload_url("http://127.0.0.1:1/base/", "my-project");
    assert_string_equal(url,
                        "http://127.0.0.1:1/base/v2/projects/my-project/profiles:createOffline");
    free(url);
}

static void token_uri_defaults_to_google(void **state)
{
    (void)state;
    assert_string_equal(google_token_uri(""), "https://oauth2.googleapis.com/token");
    assert_string_equal(google_token_uri("http://127.0.0.1:1/t"), "http://127.0.0.1:1/t");
    static const char *const bad[] = {"file:///t", "127.0.0.1/t", "http:///t",
                                      "http://a:b@127.0.0.1"};
    for (size_t i = 0; i < ARRAY_COUNT(bad); i++)
        assert_null(google_token_uri(bad[i]));
}

static struct verdict judge(long status, const char *body)
{
    const struct http_response response = {
        .status = status, .body = {(uint8_t *)strdup(body), strlen(body), strlen(body) + 1}};
    const struct verdict verdict = google_verdict(&response);
    free(response.body.items);
    return verdict;
}

static void errors_give_their_reason_and_delay(void **state)
{
    (void)state;
    struct verdict verdict =
        judge(409, "{\"error\": {\"status\": \"ABORTED\", \"message\": \"wait\","
                   "\"details\": [7, {\"retryDelay\": \"61.5s\"}]}}");
    assert_int_equal(verdict.kind, VERDICT_RETRY);
    assert_int_equal(verdict.retry_after_ns, 61500 * NS_PER_MS);
    assert_string_equal(verdict.reason, "status 409: ABORTED: wait");

    verdict = judge(400, "{\"error\": \"invalid_grant\", \"error_description\": \"revoked\"}");
    assert_int_equal(verdict.kind, VERDICT_REFUSED);
    assert_string_equal(verdict.reason, "status 400: invalid_grant: revoked");

    verdict = judge(
        503, "{\"error\": {\"details\": [{\"retryDelay\": \"-1s\"}, {\"retryDelay\": \"s\"}]}}");
    assert_int_equal(verdict.retry_after_ns, 0);
    verdict =
        judge(429, "{\"error\": {\"details\": [{\"retryDelay\": \"99999999999999999999s\"}]}}");
    assert_int_equal(verdict.retry_after_ns, NS_PER_SECOND * 24 * 3600);
}

static void a_spent_quota_is_left_alone_for_a_minute_and_then_up_to_an_hour(void **state)
{
    (void)state;
    assert_int_equal(judge(429, "").retry_after_ns, 60 * NS_PER_SECOND);
    assert_int_equal(judge(409, "{\"error\": {\"status\": \"ABORTED\"}}").retry_after_ns,
                     60 * NS_PER_SECOND);
    assert_in_range(upload_backoff_ns(100, exporter_cloud_profiler.max_backoff_ns),
                    1800 * NS_PER_SECOND, 3600 * NS_PER_SECOND);
    assert_in_range(upload_backoff_ns(100, exporter_pyroscope.max_backoff_ns), 15 * NS_PER_SECOND,
                    30 * NS_PER_SECOND);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(upload_url_defaults_to_google),
        cmocka_unit_test(token_uri_defaults_to_google),
        cmocka_unit_test(errors_give_their_reason_and_delay),
        cmocka_unit_test(a_spent_quota_is_left_alone_for_a_minute_and_then_up_to_an_hour),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
