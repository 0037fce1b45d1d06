# SPDX-License-Identifier: GPL-2.0-only
# The guest's side of atpsim.tools.guest.three_way, which appends a call of `transfer` for each run.
set -eu
cd /exchange
uname -r >kernel

# What atptest takes for itself, so that all three have the same.
BUFFER=4194304
echo $BUFFER | tee /proc/sys/net/core/{r,w}mem_max
classical-ip 0.0.200 10.0.0.1 10.0.1.1
classical-ip 1.0.200 10.0.1.1 10.0.0.1

# transfer PROTOCOL BYTES REPORT: the file REPORT gets the receiver's output, then an ATP sender's.
transfer() {
    local writes=$(($2 / 8192)) # of ttcp's default size, as in the report
    case $1 in
    atp)
        atptest -r --json 1.0.100 >"$3" &
        await-circuit 1.0.100
        atptest -t --json -n "$2" 0.0.100 >/tmp/sender
        wait $!
        cat /tmp/sender >>"$3"
        ;;
    tcp)
        ttcp_atm -r -s -b $BUFFER >"$3" &
        await-port 5013
        ttcp_atm -t -s -b $BUFFER -n $writes 10.0.1.1
        wait $!
        ;;
    aal5)
        ttcp_atm -r -a -s -b $BUFFER 1.0.101 >"$3" &
        await-circuit 1.0.101
        ttcp_atm -t -a -s -n $writes 0.0.101
        wait $!
        ;;
    esac
}
