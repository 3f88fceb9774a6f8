import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from planted import AGREEMENT, planned, ratings

from julei.errors import InputError
from julei.tables.encoding import encode
from julei.tables.questionnaires.scales import find_scale
from julei.tables.read import read

SCALES = [
    "Strongly disagree|Disagree|Neutral|Agree|Strongly agree",
    "STRONGLY DISAGREE|disagree|Somewhat Disagree|Neither agree nor disagree|Somewhat agree|Agree|Strongly Agree",
    "Disagree strongly|Disagree a little|Undecided|Agree a little|Agree strongly",
    "Very dissatisfied|Dissatisfied|Neither satisfied nor dissatisfied|Satisfied|Very satisfied",
    "Not at all important|Slightly important|Moderately important|Very important|Extremely important",
    "Not interested at all|Not very interested|Somewhat interested|Very interested",
    "Extremely unlikely|Unlikely|Neutral|Likely|Extremely likely",
    "Very inaccurate|Moderately inaccurate|Slightly inaccurate|Slightly accurate|Moderately accurate|Very accurate",
    "Very difficult|Difficult|Neutral|Easy|Very easy",
    "Strongly oppose|Somewhat oppose|Somewhat favor|Strongly favor",
    "Much worse|Somewhat worse|About the same|Somewhat better|Much better",
    "Dislike a great deal|Dislike somewhat|Neither like nor dislike|Like somewhat|Like a great deal",
    "Not at all|Slightly|Moderately|Very|Extremely",
    "Very uncertain|Uncertain|Neutral|Certain|Very certain",
    "Not important|Somewhat important|Neutral|Important|Very important",
    "Far below average|Somewhat below average|Average|Somewhat above average|Far above average",
    "Does not describe me|Describes me slightly well|Describes me very well|Describes me extremely well",
    "Not at all like me|Not much like me|Somewhat like me|Very much like me",
    "Never true|Rarely true|Sometimes true|Always true",
    "Never|Less than once a week|1-2 times a week|3-4 times a week|Every day",
    "None|1-2|3-5|More than 5",
    "1|2|3|4|5+",
    "Never|Rarely|Sometimes|Often|Always",
    "Never|Sometimes|About half the time|Most of the time|Always",
    "Never|Once a week|2-3 times a week|4-6 times a week|Daily",
    "Poor|Fair|Good|Very good|Excellent",
    "1 - Strongly disagree|2 - Disagree|3 - Neutral|4 - Agree|5 - Strongly agree",
    "Strongly disagree (1)|Disagree (2)|Agree (3)|Strongly agree (4)",
    "1 (Bland)|2|3|4|5 (Fiery)",
    "Strongly disagree|2|3|4|Strongly agree",
    "非常不同意|不同意|一般|同意|非常同意",
    "很不满意|不太满意|一般|比较满意|很满意",
    "完全不符合|比较不符合|不确定|比较符合|完全符合",
    "A.非常反对|B.反对|C.中立|D.赞成|E.非常赞成",
    "非常差|比较差|一般|比较好|非常好",
    "从不|很少|有时|经常|总是",
    "Under 18|18-29|30 to 44|45-60|> 60",
    "$0 - $24,999|$25,000 - $49,999|$100,000 - $149,999|$150,000+",
    "Less than $40k|$40-75k|$75-125k|$125k or more",
    "3000元以下|3000-5000元|5000-1万元|1万元以上",
]


@pytest.mark.parametrize("scale", SCALES)
def test_words_give_the_order(scale):
    levels = tuple(scale.split("|"))
    assert find_scale(sorted(levels)).levels == levels


@pytest.mark.parametrize(
    "categories",
    [
        "Red|Green|Blue",
        "Married|Unmarried|Not married",
        "Very good|Very fast|Very cheap",
        "1 - Sales|2 - Legal|3 - Support",
        "1|2|3+",
        "A11|A12|A13",
        "1-6 months|1-2 years|3-5 years",
        "2-1|0-0|3-2",
        "Yes|No|No internet service",
        "Neutral|Warm|Cool",
    ],
)
def test_other_categories_have_none(categories):
    assert find_scale(categories.split("|")) is None


@pytest.mark.parametrize("refusal", ["Don't know", "Don’t know / Refused", "Unfamiliar (N/A)", "不知道", "(跳过)"])
def test_refusals_are_missing(refusal):
    answers = np.array([*AGREEMENT, refusal])[np.arange(60) % 6]
    columns, values, _ = planned({"q": answers, "yes": np.array(["Yes", "No", refusal])[np.arange(60) % 3]})
    assert (columns["q"].kind, columns["yes"].kind) == ("ordinal", "binary")
    assert_array_equal(values["q"][:6], [0, 1, 2, 3, 4, np.nan])


def test_a_refusal_is_a_category_if_the_user_says_so():
    data = {"q": ["Yes", "No", "Not sure"] * 9}
    assert len(planned(data, missing="none")[0]["q"].levels) == 3
    assert planned(data, kind="q=ordinal:No<Not sure<Yes")[1]["q"][2] == 1


def test_a_typo_does_not_undo_the_order():
    answers = np.array(AGREEMENT, object)[ratings()[:, 0]]
    answers[7] = "Agre"
    columns, values, notes = planned({"q": answers})
    assert columns["q"].levels == tuple(AGREEMENT)
    assert np.flatnonzero(np.isnan(values["q"])).tolist() == [7]
    assert "'agre'" in notes


def test_items_share_the_points_that_one_of_them_lacks():
    codes = np.c_[ratings()[:, 0], np.tile([0, 3, 4], 100), np.tile([3, 4], 150)]
    _, values, notes = planned(pd.DataFrame(np.array(AGREEMENT)[codes], columns=list("pqr")))
    assert_array_equal(np.column_stack(list(values.values())), codes)
    assert notes.count("in order") == 1


def test_new_rows_that_use_codes_for_the_words_are_refused():
    column = planned({"q": np.array(AGREEMENT)[ratings()[:, 0]]})[0]["q"]
    assert np.isnan(encode(read({"q": ["Prefer not to say"]}), column))
    with pytest.raises(InputError, match=r"column 'q' holds '.', and no row has any of the values"):
        encode(read({"q": ratings()[:, 0] + 1}), column)


@pytest.mark.parametrize(
    "scale", ["Not sure|Somewhat sure|Very sure|Extremely sure", "不清楚|不太清楚|一般|比较清楚|非常清楚"]
)
def test_doubt_is_an_answer_on_a_scale_of_sureness(scale):
    levels = scale.split("|")
    assert planned({"q": levels * 9})[0]["q"].levels == tuple(levels)


def test_a_declared_order_keeps_a_doubt_within_it_and_loses_a_refusal_after_it():
    levels = ["No", "Not sure", "Yes", "Refused"]
    columns, _, notes = planned(pd.DataFrame({"q": pd.Categorical(levels * 9, levels, ordered=True)}))
    assert columns["q"].levels == tuple(levels[:3])
    assert "'Refused' as missing in 9 cells" in notes
