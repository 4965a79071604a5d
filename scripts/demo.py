"""What `make demo` profiles: a few seconds of everyday work for the Python interpreter."""
import hashlib
import json
import re
import time
import zlib

SECONDS = 3


def process_orders() -> None:
    orders = [{"id": n, "customer": f"user{n * 7919 % 1000}@example.com", "total": n * 0.37}
              for n in range(20000)]
    text = json.dumps(sorted(orders, key=lambda order: order["customer"]))
    re.findall(r"\w+@\w+\.com", text)
    hashlib.sha256(zlib.compress(text.encode())).hexdigest()
    json.loads(text)


if __name__ == "__main__":
    print(f"Python is sorting, encoding and compressing for {SECONDS} seconds...", flush=True)
    while time.process_time() < SECONDS:
        process_orders()
