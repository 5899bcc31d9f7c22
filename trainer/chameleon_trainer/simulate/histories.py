"""The `conn_state` and `history` that Zeek gives each outcome."""

import numpy as np

from chameleon_sensor.read.block import ROW, State
from chameleon_trainer.simulate.flows import Outcome

STYLES = 16
EMPTY, UDP_ANSWERED, UDP_SILENT, UDP_FLIPPED, NOT_PORTED = range(len(Outcome), len(Outcome) + 5)
CLEAN, RESENT, GAPPY, OFFLOADED = range(4)

_ENDINGS: dict[int, str] = {
    Outcome.ANSWERED: "SF:ShADadFf SF:ShADadfF SF:ShADadFf SF:ShADadfF SF:ShADdFf SF:ShADdaFf RSTO:ShADadR "
    "SF:ShADadFfR SF:ShADadFf SF:ShADadfFr RSTO:ShADadfR SF:ShADdfFa RSTR:ShADadr SF:ShADadFRf S3:ShADadf S2:ShADadF",
    Outcome.SILENT: "S0:S",
    Outcome.PROBE: "S0:S",
    Outcome.REFUSED: "REJ:Sr",
    Outcome.HALF_OPEN: "RSTO:ShR RSTO:ShR RSTO:ShAR SF:ShAFf",
    Outcome.GREETED: "SF:ShAdDaFf SF:ShAdDafF SF:ShAdDaFf SF:ShADadFf RSTO:ShAdDaR SF:ShAdDaFRf S3:ShAdDaf "
    "RSTR:ShAdDar",
    Outcome.DROPPED: "RSTR:ShADar RSTR:ShADr SF:ShADafF RSTR:ShADadr S3:ShADaf RSTR:ShAdfDr RSTO:ShADaR SF:ShADaFf",
    Outcome.LASTING: "S1:ShADad SF:ShADadFf RSTR:ShADadr S1:ShADda RSTO:ShADadR SF:ShADadfF S3:ShADadf S1:ShAdDa",
    Outcome.MIDSTREAM: "OTH:DadA OTH:DdA OTH:Dd OTH:AaDd OTH:DdAa OTH:Da OTH:^dADa OTH:DadA",
    Outcome.STRAY: "SH:F SH:F RSTR:Fr RSTOS0:R OTH:A OTH:^d SHR:^f RSTRH:^r",
    Outcome.FLIPPED: "OTH:^d SHR:^h RSTRH:^r OTH:^a",
    Outcome.BARE: "OTH:A OTH:A OTH:D RSTOS0:I RSTOS0:R OTH:A SH:F OTH:D",
    Outcome.DISCARDED: "OTH:C OTH:C OTH:C OTH:CC",
    EMPTY: "SF:ShAFf SF:ShAFf SF:ShAFaf SF:ShAfFa RSTO:ShAR SF:ShAFf RSTR:ShAr SF:ShAfF",
    UDP_ANSWERED: "SF:Dd",
    UDP_SILENT: "S0:D",
    UDP_FLIPPED: "SHR:^d",
    NOT_PORTED: "OTH:",
}


def _marked(history: str, letters: str) -> str:
    """Put Zeek's letters for resent, missing or corrupt packets after the first data of a TCP connection."""
    after = max(history.find("D"), history.find("d")) + 1
    return history[:after] + letters + history[after:] if after and len(history) > 3 else history


def _tables() -> tuple[np.typing.NDArray[np.uint8], np.typing.NDArray[np.bytes_]]:
    extras = (("",), ("t", "T", "tT", "Tt", "tt"), ("Gg", "G", "GgG", "gGt", "GTg"), ("c", "C", "Cc"))
    states = np.zeros((len(_ENDINGS), STYLES), np.uint8)
    histories = np.zeros((len(extras), len(_ENDINGS), STYLES), ROW["history"])
    for shape, text in _ENDINGS.items():
        endings = text.split()
        for style in range(STYLES):
            state, history = endings[style % len(endings)].split(":")
            states[shape, style] = State[state]
            for blemish, letters in enumerate(extras):
                histories[blemish, shape, style] = _marked(history, letters[style % len(letters)])
    return states, histories


STATES, HISTORIES = _tables()  # by shape and style; by blemish, shape and style
ORIG_SPOKE, RESP_SPOKE = (
    HISTORIES[CLEAN] != np.char.lower(HISTORIES[CLEAN]),
    HISTORIES[CLEAN] != np.char.upper(HISTORIES[CLEAN]),
)
