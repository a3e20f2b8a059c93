from llview_tui.widgets.forecast_words import caption
from tests.support.elements import job


def test_only_what_has_begun_has_time_left():
    now, waiting = 1000, job(1, "PENDING")
    assert caption(job(2), 400, now + 3600, now) == "1h left"
    assert caption(waiting, now, now + 3600, now) == "due to start"
    assert caption(waiting, now + 7200, now + 9000, now) == "starts in 2h"
