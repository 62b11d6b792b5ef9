"""What the Celery and Dramatiq tasks do."""

from pathlib import Path


def handle(n, retries):
    """Fail odd numbers always, and even ones until the file `fixed` exists.

    After the fix the first try still fails, so a task succeeds only if its replay
    has a retry left and is counted from zero.
    """
    if n % 2:
        raise ValueError(f"quantity must be even: {n}")
    tried = Path(f"tried-{n}")
    if Path("fixed").exists():
        if tried.exists() and retries == 1:
            with Path("handled").open("a") as file:
                file.write(f"handled {n}\n")
            return
        tried.touch()
    raise TimeoutError(f"stock service gave no answer for order {n}")
