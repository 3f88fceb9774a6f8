"""E-mail addresses, phone numbers and the like, which must reach no output but the labelled table."""

import hashlib
import re
from collections.abc import Callable

import polars as pl

from julei.tables.spelling import form, tidy, words_of
from julei.tables.table import Table

MIN_CONTACT_SHARE = 0.3  # of a column's cells; fewer are strays, and are kept out one by one
MAX_QUOTED_LENGTH = 12  # a longer cell among numbers is a remark, which may be about a person
_SHORTEST_CONTACT = 5  # characters
_SEARCHED_LENGTH = 500
_MIN_ALL_SHARE = 0.9  # of the cells, where plain numbers are to be taken for phone numbers

_MOBILE = r"1(?:3\d|4[5-9]|5[0-35-9]|6[25-7]|7[0-8]|8\d|9[0-35-9])[ -]?\d{4}[ -]?\d{4}"  # China's prefixes
_SMALLEST_MOBILE = 13 * 10**9
_SMALLEST_PHONE = 10**6
_EMAIL = r"[\w.+-]@[\w-]+\.[^\W\d]"
_IP_ADDRESS = r"^(?!\d{1,3}(\.\d{3}){3}$)\d{1,3}(\.\d{1,3}){3}(?![\d.])|^([\da-f]{0,4}:){4,7}[\da-f]{1,4}$"
_PHONES = (
    r"\+\d(?:[ ()-]{0,2}\d){8,14}",  # international
    r"\(\d{2,5}\) ?\d{3,4}[ .-]?\d{3,4}",  # an area code in brackets
    r"\d{3}[ .-]\d{3}[ .-]\d{4}",  # North American
    rf"(?:86)?{_MOBILE}",
    r"07\d{9}",  # British mobile
    r"[6-9]\d{4} \d{5}",  # Indian mobile
    r"0\d{1,4}[ /-]\d{3,4}[ -]?\d{3,4}|0\d(?:[ .]\d\d){4}",  # with a trunk prefix
)
_CONTACT = re.compile(rf"{_EMAIL}|{_IP_ADDRESS}|(?<![\d.,])(?:{'|'.join(_PHONES)})(?![\d]|[.,]\d)")
_WORDS_AND_NUMBER = re.compile(r"[^\W\d]{2}.*?(?<![\d.,])(\d{7,}|\d{3}[ -]\d{4})(?!\d)")
# A name says that a column holds contact details only by its last words: "mobile number", but not "mobile revenue".
_ASIDES = re.compile(r"[(（\[].*?[)）\]]")
_PHONE_NAME = re.compile(
    r"((?<!smart)(?<!i)phone|\b(mobile|mob|cell|cellular|ph|tel|tel[eé]fono?|téléphone"
    r"|handy|fax|contact|msisdn|whats ?app))"
    r"( ?(no|nr|num|number|nummer))?( ?\d)?$|(手机|电话|联系方式|qq)(号|号码)?是?$"
)
_ADDRESS_NAME = re.compile(r"(address|\baddr|street)( ?line)?( ?\d)?$|(地址|住址)是?$")
_HANDLE_NAME = re.compile(r"(wechat|skype|telegram|微信) ?(id|号)?是?$")
_AMOUNT_NAME = re.compile(r"total|asset|revenue|sales|income|amount|value|gdp|cap\b|debt|[额值产入量]")


def has_contact(text: str) -> bool:
    """Whether a cell holds an e-mail address, an IP address or a phone number, alone or among words."""
    return len(text) >= _SHORTEST_CONTACT and bool(_CONTACT.search(tidy(text[:_SEARCHED_LENGTH])))


def may_be_personal(text: str) -> bool:
    """Whether a stray cell holds contact details, or words beside a long number."""
    if len(text) < _SHORTEST_CONTACT:
        return False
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


def is_mobile_number(number: float) -> bool:
    """Whether a number has the digits of a Chinese mobile phone, which is often stored as a number."""
    return number >= _SMALLEST_MOBILE and bool(re.fullmatch(_MOBILE, f"{number:.15g}"))


def are_contacts(table: Table, name: str) -> bool:
    """Whether a column holds contact details, by its cells, or by its name or label and cells that suit that."""
    cells = table.values[name]
    if cells.dtype.is_numeric():
        largest = cells.max()
        if not isinstance(largest, int | float) or largest < _SMALLEST_PHONE:
            return False
    elif cells.dtype not in (pl.String, pl.Categorical):
        return False
    sample = [cell.removesuffix(".0") for cell in table.sample(name) if form(cell) != "blank"]
    if max(map(len, sample), default=0) < _SHORTEST_CONTACT:
        return False
    names = [words_of(_ASIDES.sub("", title)) for title in (name, table.label(name))]

    def is_named(pattern: re.Pattern[str]) -> bool:
        return any(map(pattern.search, names))

    def share(is_so: Callable[[str], object]) -> float:
        return sum(bool(is_so(cell)) for cell in sample) / max(len(sample), 1)

    if share(lambda cell: cell.strip().isdecimal()) == 1:
        is_mobile = share(has_contact) >= _MIN_ALL_SHARE and not is_named(_AMOUNT_NAME)
        return is_mobile or (is_named(_PHONE_NAME) and share(_is_dialled) >= _MIN_ALL_SHARE)
    if is_named(_ADDRESS_NAME) and (share(_is_street_address) > 0.5 or 2 * len(set(sample)) > len(sample) > 10):
        return share(lambda cell: form(cell) == "word") > 0.5
    if is_named(_HANDLE_NAME) and share(lambda cell: re.fullmatch(r"@?[\w.-]{5,}", cell, re.ASCII)) > 0.5:
        return 2 * len(set(sample)) > len(sample)
    has_phone_name = is_named(_PHONE_NAME)
    return share(lambda cell: has_contact(cell) or (has_phone_name and _is_dialled(cell))) > MIN_CONTACT_SHARE


def _is_dialled(cell: str) -> bool:
    """Whether a cell is written as a phone number could be, and not as a decimal or a date."""
    if not re.fullmatch(r"'?[\d ()+./-]+((x|ext\.?|转) ?\d+)?", tidy(cell)):
        return False
    return sum(map(str.isdecimal, cell)) >= 7 and not re.fullmatch(r"\d+\.\d+|\d{4}-\d\d-\d\d", cell)


def _is_street_address(cell: str) -> bool:
    return bool(re.search(r"\d", cell)) and sum(map(str.isalpha, cell)) > 3
