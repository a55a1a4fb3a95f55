"""How the console writes dates and times."""

from datetime import date


def clock_time(seconds: float, digits: int = 0) -> str:
    """Write seconds as minutes and seconds, such as 2:05, with `digits` decimals."""
    minutes, rest_s = divmod(round(seconds, digits), 60)
    width = 3 + digits if digits else 2
    return f"{minutes:.0f}:{rest_s:0{width}.{digits}f}"


def day_name(day: date) -> str:
    """Write a date such as "Mon 4 Jan", with the year if it is not this one."""
    name = f"{day:%a} {day.day} {day:%b}"
    return name if day.year == date.today().year else f"{name} {day.year}"


def days_from_today(day: date) -> str:
    days = (day - date.today()).days
    if abs(days) <= 1:
        return ("yesterday", "today", "tomorrow")[days + 1]
    return f"in {days} days" if days > 0 else f"{-days} days ago"
