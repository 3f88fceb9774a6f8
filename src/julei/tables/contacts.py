"""E-mail addresses, phone numbers and the like, which must reach no output but the labelled table."""

import hashlib
import re

import polars as pl

from julei.tables.spelling import form, spread, tidy, words_of

MIN_CONTACT_SHARE = 0.3  # of a column's cells; fewer are strays, and are kept out one by one
MAX_QUOTED_LENGTH = 12  # a longer cell among numbers is a remark, which may be about a person
_SEARCHED_LENGTH = 500
_MOBILE_RANGE = 13 * 10**9, 20 * 10**9  # Chinese mobile numbers, which are often stored as numbers

_EMAIL = r"[\w.+-]@[\w-]+\.[^\W\d]"
_IP_ADDRESS = r"^(?!\d{1,3}(\.\d{3}){3}$)\d{1,3}(\.\d{1,3}){3}(?![\d.])"
_PHONES = (
    r"\+\d(?:[ ()-]{0,2}\d){8,14}",  # international
    r"\(\d{2,5}\) ?\d{3,4}[ .-]?\d{3,4}",  # an area code in brackets
    r"\d{3}[ .-]\d{3}[ .-]\d{4}",  # North American
    r"(?:86)?1[3-9]\d[ -]?\d{4}[ -]?\d{4}",  # Chinese mobile
    r"0\d{1,4}[ /-]\d{3,4}[ -]?\d{3,4}|0\d(?:[ .]\d\d){4}",  # with a trunk prefix
)
_CONTACT = re.compile(rf"{_EMAIL}|{_IP_ADDRESS}|(?<![\d.,])(?:{'|'.join(_PHONES)})(?![\d]|[.,]\d)")
_WORDS_AND_NUMBER = re.compile(r"[^\W\d]{2}.*?(?<![\d.,])(\d{7,}|\d{3}[ -]\d{4})(?!\d)")
_PHONE_NAME = re.compile(r"phone|\b(mobile|cell|tel|fax|contact|whatsapp|qq)\b|手机|电话|联系方式|telefon")
_ADDRESS_NAME = re.compile(r"(e ?mail|address|street|wechat)( \d)?$|(邮箱|地址|住址|微信号?)$")


def has_contact(text: str) -> bool:
    """Whether a cell holds an e-mail address, an IP address or a phone number, alone or among words."""
    return bool(_CONTACT.search(tidy(text[:_SEARCHED_LENGTH])))


def may_be_personal(text: str) -> bool:
    """Whether a stray cell holds contact details, or words beside a long number."""
    return has_contact(text) or bool(_WORDS_AND_NUMBER.search(tidy(text[:_SEARCHED_LENGTH])))


def is_quotable(cell: str) -> bool:
    """Whether a cell that is out of place is a mere slip, such as "5x", which a note or a model may spell out."""
    may_be_phone = sum(map(str.isdecimal, cell)) >= 7 and form(cell) != "date"
    return len(cell) <= MAX_QUOTED_LENGTH and not may_be_phone and "@" not in cell


def masked(text: str) -> str:
    """A skipped line as a note may quote it."""
    return "…" if may_be_personal(text) else text


def fingerprint(key: str) -> str:
    """What a model keeps of a cell that it must know again. It is too short to single out a phone number."""
    return "#" + hashlib.blake2s(key.encode(errors="replace"), digest_size=3).hexdigest()


def are_contacts(cells: pl.Series, title: str) -> bool:
    """Whether a column holds contact details, by its cells, or by its name and cells that suit the name."""
    words = words_of(title)
    if cells.dtype.is_numeric():
        return _are_phone_numbers(cells, bool(_PHONE_NAME.search(words)))
    if cells.dtype not in (pl.String, pl.Categorical):
        return False
    sample = [cell for cell in spread(cells.cast(pl.String)) if form(cell) != "blank"]
    if _ADDRESS_NAME.search(words) and _are_varied_words(sample):
        return True
    if _PHONE_NAME.search(words):
        n_contacts = sum(has_contact(cell) or _is_dialled(cell) for cell in sample)
    else:
        are_numbers = all(cell.strip().lstrip("-").isdecimal() for cell in sample)
        n_contacts = sum(map(has_contact, sample))
        if are_numbers and n_contacts < 0.9 * len(sample):  # some amounts look like mobile numbers
            return False
    return n_contacts > MIN_CONTACT_SHARE * len(sample)


def _is_dialled(cell: str) -> bool:
    is_number = re.fullmatch(r"'?[\d ()+./-]+((x|ext\.?|转) ?\d+)?", tidy(cell))
    return (
        bool(is_number) and sum(map(str.isdecimal, cell)) >= 7 and not re.fullmatch(r"\d+\.\d+|\d{4}-\d\d-\d\d", cell)
    )


def _are_varied_words(sample: list[str]) -> bool:
    """Addresses are not numbers, nor a few answers such as yes and no."""
    return len(set(sample)) > 5 and sum(form(cell) == "word" for cell in sample) > len(sample) / 2


def _are_phone_numbers(cells: pl.Series, is_named: bool) -> bool:
    low, high = (10**6, 10**15) if is_named else _MOBILE_RANGE
    largest = cells.max()
    if not isinstance(largest, int | float) or largest < low:
        return False
    values = cells.cast(pl.Float64).drop_nans().drop_nulls()
    return len(values) > 0 and (values.is_between(low, high) & (values % 1 == 0)).sum() >= 0.9 * len(values)
