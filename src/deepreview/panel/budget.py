"""The limits on calls and tokens. Several runs may share one budget."""

import threading


class RefusedError(Exception):
    """No call was made: a limit is reached, or the run is being stopped."""


class Budget:
    def __init__(
        self, max_calls: int | None = None, max_tokens: int | None = None, spent: tuple[int, int] = (0, 0)
    ) -> None:
        self._max_calls, self._max_tokens = max_calls, max_tokens
        self._calls, self._tokens = spent
        self._lock = threading.Lock()
        self.cancelled = False
        # The limit that turned a call away, as its flag.
        self.reached: str | None = None

    @property
    def spent(self) -> tuple[int, int]:
        """The calls and the tokens so far."""
        return self._calls, self._tokens

    def cancel(self) -> None:
        self.cancelled = True

    def may_run_out(self, calls: int) -> bool:
        """Whether that many tasks might not all fit, allowing for a retry of each."""
        return self._max_tokens is not None or (
            self._max_calls is not None and self._calls + 2 * calls > self._max_calls
        )

    def reserve(self, tokens: int) -> int | None:
        """Book one call of about so many tokens. Returns how many it may use in all, or raises RefusedError."""
        with self._lock:
            if self.cancelled:
                raise RefusedError("The run was interrupted.")
            left = None if self._max_tokens is None else self._max_tokens - self._tokens
            if self._max_calls is not None and self._calls >= self._max_calls:
                self.reached = f"--max-calls {self._max_calls}"
            elif left is not None and tokens > left:
                self.reached = f"--max-tokens {self._max_tokens}"
            else:
                self._calls += 1
                self._tokens += tokens
                return left
            raise RefusedError(f"The limit {self.reached} was reached.")

    def settle(self, reserved: int, used: int) -> None:
        with self._lock:
            self._tokens += used - reserved
