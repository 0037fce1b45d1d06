"""The checks on a flow that goes on another's circuit."""

from atpsim.resolve.flows import Flow

CIRCUIT_KEYS = ("service", "pcr", "scr", "mcr", "route", "vpi", "vci")


def check_sharing(flows: list[Flow]) -> None:
    owners: dict[str, Flow] = {}
    for flow in flows:
        if not flow.keys.shares:
            owners[flow.name] = flow
        elif reason := _find_fault(flow, owners.get(flow.keys.shares)):
            raise flow.table.refuse("shares", reason)


def _find_fault(flow: Flow, owner: Flow | None) -> str | None:
    if not owner:
        return "must name an earlier flow that has a circuit of its own"
    if not (flow.protocol.is_over_ip and owner.protocol.is_over_ip):
        return "only tcp and udp flows can share a circuit"
    if (flow.source, flow.destination) != (owner.source, owner.destination):
        return f"this flow must also go from {owner.source} to {owner.destination}"
    if "switched" in (flow.keys.circuit, owner.keys.circuit):
        return "only a permanent circuit can be shared"
    if flow.keys.port and (flow.keys.port == owner.keys.port or flow.keys.count > 1):
        return "each flow on a circuit needs its own port"
    for key in CIRCUIT_KEYS:
        if (key,) in flow.table.settings and getattr(flow.keys, key) != getattr(owner.keys, key):
            return f"the circuit is {owner.name}'s, so this flow cannot have its own {key}"
    return None
