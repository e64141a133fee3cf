"""Publishes an event with retries. Set HOOKLINE_URL, and HOOKLINE_KEY to a workspace's key with the scope publish."""

import http.client
import json
import os
import random
import sys
import time
import urllib.error
import urllib.request

TRIES = 6


class NoRedirects(urllib.request.HTTPRedirectHandler):
    """Following one would turn the publish into a GET, which stores nothing."""

    def redirect_request(self, *args):
        return None


def publish(event_type, data, idempotency_key):
    """Gives the event's id. Every try has the same key, so the event is stored once."""
    request = urllib.request.Request(
        os.environ["HOOKLINE_URL"].rstrip("/") + "/api/v1/events",
        data=json.dumps({"type": event_type, "data": data, "idempotency_key": idempotency_key}).encode(),
        headers={"Authorization": "Bearer " + os.environ["HOOKLINE_KEY"], "Content-Type": "application/json"},
    )
    for tried in range(1, TRIES + 1):
        wait = 0.125 * 2**tried
        try:
            with urllib.request.build_opener(NoRedirects).open(request, timeout=30) as response:
                return json.load(response)["id"]
        except urllib.error.HTTPError as error:
            fault = f"Hookline answered {error.code}"
            if error.code != 429 and error.code < 500:
                raise RuntimeError(f"{fault}: {error.read().decode()}") from None
            retry_after = error.headers.get("Retry-After", "")
            wait = max(wait, int(retry_after) if retry_after.isdigit() else 0)
        except (OSError, http.client.HTTPException) as error:
            fault = f"No answer: {error}"
        if tried < TRIES:
            print(f"{fault}; trying again in {wait:g} s", file=sys.stderr)
            time.sleep(wait * random.uniform(1, 1.25))
    raise RuntimeError(fault)


if __name__ == "__main__":
    # The key comes from your own record, so it is the same after a crash too.
    print(publish("invoice.paid", {"invoice": "inv_42", "amount": "49.00"}, "inv_42:paid"))
