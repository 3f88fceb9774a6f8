"""Each platform's export gives the inputs of the tidy table."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from planted import AGREEMENT, OPTIONS, N, planned, ratings, ticks

from julei.errors import InputError
from julei.tables.read import read

RANDOM = np.random.default_rng(0)
ANSWERS = np.array(AGREEMENT)[ratings()].T
TIMES = [f"2024-03-{1 + i % 28:02} 10:{i % 60:02}:00" for i in range(N)]
ITEMS = ["Price", "Taste", "Health", "Speed", "Brand", "Looks"]


def as_csv(columns):
    text = io.StringIO()
    csv.writer(text).writerows(zip(*columns, strict=True))
    return text.getvalue()


def qualtrics(n_header_rows=3):
    columns = [
        ("StartDate", "Start Date", TIMES),
        ("Status", "Response Type", ["IP Address"] * N),
        ("Progress", "Progress", RANDOM.choice([100, 80, 35], N)),
        ("Duration (in seconds)", "Duration (in seconds)", RANDOM.integers(60, 9000, N)),
        ("Finished", "Finished", RANDOM.choice(["True", "False"], N)),
        ("ResponseId", "Response ID", [f"R_{i:x}k" for i in range(N)]),
        ("LocationLatitude", "Location Latitude", RANDOM.uniform(30, 50, N)),
        ("LocationLongitude", "Location Longitude", RANDOM.uniform(-120, -70, N)),
        ("UserLanguage", "User Language", RANDOM.choice(["EN", "ES"], N)),
        ("Q9_Browser", "Browser Meta Info - Browser", RANDOM.choice(["Chrome", "Safari"], N)),
        ("Q9_Version", "Browser Meta Info - Version", RANDOM.choice([17.1, 120.0], N)),
        ("Q8_First Click", "Timing - First Click", RANDOM.uniform(0, 9, N)),
        *((f"Q1_{j + 1}", f"It matters, to me:\n - {item}", ANSWERS[j]) for j, item in enumerate(ITEMS)),
        ("Q2", "Which do you use?", [",".join(OPTIONS[row]) for row in ticks()]),
    ]
    return as_csv(
        [*[name, label, f'{{"ImportId":"{name}"}}'][:n_header_rows], *cells] for name, label, cells in columns
    )


def survey_monkey():
    return as_csv(
        [
            ["Respondent ID", "", *(10**10 + RANDOM.choice(10**7, N, replace=False))],
            ["Collector ID", "", *RANDOM.choice([4001, 4007], N)],
            ["Start Date", "", *TIMES],
            *(["It matters" * (j == 0), item, *ANSWERS[j]] for j, item in enumerate(ITEMS[:5])),
            ["Looks matter", "Response", *ANSWERS[5]],
            *(["Which?" * (j == 0), own, *np.where(ticks()[:, j], own, "")] for j, own in enumerate(OPTIONS)),
        ]
    )


def google_forms():
    return as_csv(
        [
            ["Timestamp", *(f"2024/03/01 {1 + i % 12}:{i % 60:02}:00 PM GMT+8" for i in range(N))],
            ["Email Address", *(f"p{i}@example.org" for i in range(N))],
            *([f"It matters [{item}]", *ANSWERS[j]] for j, item in enumerate(ITEMS)),
            ["Which?", *(", ".join(OPTIONS[row]) for row in ticks())],
        ]
    )


def wenjuanxing():
    scale = np.array(["非常不同意", "不同意", "一般", "同意", "非常同意"])
    return as_csv(
        [
            ["序号", *range(1, N + 1)],
            ["提交答卷时间", *TIMES],
            ["所用时间", *(f"{seconds}秒" for seconds in RANDOM.integers(40, 900, N))],
            ["来源", *RANDOM.choice(["微信", "链接"], N)],
            ["来自IP", *(f"192.0.2.{i % 250}(广东-深圳)" for i in range(N))],
            *([f"1、{item}", *scale[ratings()[:, j]]] for j, item in enumerate(ITEMS)),
            ["2、哪些？", *("┋".join(OPTIONS[row]) or "(空)" for row in ticks())],
            ["总分", *ratings().sum(axis=1)],
        ]
    )


@pytest.mark.parametrize("export", [qualtrics, lambda: qualtrics(2), survey_monkey, google_forms, wenjuanxing])
def test_only_the_answers_are_inputs(export, saved):
    values = planned(saved(export()))[1]
    assert len(values) == len(ITEMS) + len(OPTIONS)
    assert_array_equal(np.column_stack(list(values.values())[: len(ITEMS)]), ratings())
    chosen = [next(own for name, own in values.items() if name.endswith(f" - {option}")) for option in OPTIONS]
    assert_array_equal(np.column_stack(chosen), ticks())


def test_questions_label_the_columns(saved):
    columns = planned(saved(qualtrics()))[0]
    assert (columns["Q1_2"].label, columns["ResponseId"].role) == ("It matters, to me: - Taste", "id")
    names = read(saved(survey_monkey())).names
    assert names[3:10] == [*(f"It matters - {item}" for item in ITEMS[:5]), "Looks matter", "Which? - Radio"]


@pytest.mark.parametrize("export", [qualtrics, survey_monkey])
def test_a_frame_that_still_has_header_rows_is_refused(export):
    with pytest.raises(InputError, match="part of the header"):
        planned(pd.read_csv(io.StringIO(export())))


def test_other_tables_keep_columns_with_the_same_names():
    frame = pd.DataFrame(
        {"StartDate": TIMES, "Status": ["new", "open", "shut"] * (N // 3), "Progress": ratings()[:, 0]}
    )
    assert list(planned(frame)[1]) == ["Status", "Progress"]


@pytest.mark.parametrize("export", [qualtrics, survey_monkey])
def test_titles_and_empty_rows_around_the_header(export, saved):
    first, rest = export().split("\r\n", 1)
    assert read(saved(f"Wave 2\r\nExported,today\r\n\r\n{first}\r\n\r\n{rest}")).n_rows == N


@pytest.mark.parametrize(
    "names",
    [["ad_click_count", "mail_click_count", "since_last_click"], ["location_latitude", "location_longitude", "status"]],
)
def test_ordinary_tables_are_no_exports(names):
    assert list(planned(pd.DataFrame(RANDOM.random((N, 3)), columns=names))[1]) == names
