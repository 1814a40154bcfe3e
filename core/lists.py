"""Lists as a user types them."""


def split_list(text: str) -> list[str]:
    """The items of `0,0.1`, `0, 0.1`, `<0,0.1>`, `{0, 0.1}` or `[0, 0.1]`."""
    return [item.strip() for item in text.strip().strip("<>{}[]()").split(",") if item.strip()]
