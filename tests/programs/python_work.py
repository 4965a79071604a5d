"""Everyday work for the Python interpreter."""
import hashlib
import json
import re
import zlib


def process_orders() -> None:
    orders = [{"id": n, "customer": f"user{n * 7919 % 1000}@example.com", "total": n * 0.37}
              for n in range(20000)]
    text = json.dumps(sorted(orders, key=lambda order: order["customer"]))
    re.findall(r"\w+@\w+\.com", text)
    hashlib.sha256(zlib.compress(text.encode())).hexdigest()
    json.loads(text)
