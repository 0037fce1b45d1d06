"""The keys that have an option of their own."""

SHORT_OPTIONS = {
    "protocol": "flow.protocol",
    "mtu": "flow.mtu",
    "window": "flow.window",
    "bytes": "flow.bytes",
    "loss": "switch.cell_loss",
    "runs": "runs",
}
