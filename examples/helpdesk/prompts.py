"""What the helpdesk assistant is told."""

from datetime import datetime, timezone


def system_prompt(handbook: str) -> str:
    now = datetime.now(timezone.utc)
    return f"You answer a bicycle shop's customers. It is now {now:%Y-%m-%d %H:%M}.\n\n{handbook}"
