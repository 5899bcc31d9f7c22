"""Lines of a quiet device and of an attack so blatant that any usable model must catch it."""

from tests.support.conn_lines import START, tsv_line

DEVICE = "192.168.1.20"
UNANSWERED = {"id.resp_p": 23, "service": None, "duration": None, "orig_bytes": None, "resp_bytes": None}
UNANSWERED |= {"conn_state": "S0", "history": "S", "orig_pkts": 1, "orig_ip_bytes": 40}
UNANSWERED |= {"resp_pkts": 0, "resp_ip_bytes": 0}


def calm(first=0, last=100, device=DEVICE):
    """A device that calls home every minute."""
    return b"".join(tsv_line(60 * minute, {"id.orig_h": device}) for minute in range(first, last))


def scan(minute=100, device=DEVICE, rows=600):
    """The device tries Telnet on 20 new hosts a second."""

    def line(n):
        ends = {"id.orig_h": device, "id.resp_h": f"{11 + n % 80}.{minute % 256}.{n // 80 % 256}.{n * 7 % 250 + 1}"}
        return tsv_line(0, UNANSWERED | ends | {"ts": START + 60 * minute + n / 20, "uid": f"C{minute}x{n}"})

    return b"".join(map(line, range(rows)))
