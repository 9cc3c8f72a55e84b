"""Keeping worker processes from outliving their parent."""

import os
import threading
import time


def exit_with_parent(parent: int) -> None:
    """End this process soon after `parent` has ended, even if that was killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
