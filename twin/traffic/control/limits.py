"""Speed limits. The lowest of the law's, the operator's and the controller's holds."""

from twin.traffic.state import KMH_PER_M_S
from twin.traffic.sumo import Sumo

SIGN_STEP_M_S = 5 / KMH_PER_M_S
LOWEST_ADVISED_M_S = 30 / KMH_PER_M_S


class SpeedLimits:
    def __init__(self, sumo: Sumo) -> None:
        self._sumo = sumo
        self._legal_m_s: dict[str, float] = {}
        self._shown_m_s: dict[str, float] = {}
        self._imposed_m_s: dict[str, float] = {}
        self._advised_m_s: dict[str, float] = {}

    @property
    def advising(self) -> bool:
        return bool(self._advised_m_s)

    def legal_m_s(self, lane: str) -> float:
        """A limit that was not set here is the law's: a scenario's own signs may change it at any time."""
        if (now_m_s := self._sumo.lane.getMaxSpeed(lane)) != self._shown_m_s.get(lane):
            self._legal_m_s[lane] = self._shown_m_s[lane] = now_m_s
        return self._legal_m_s[lane]

    def impose(self, lane: str, limit_m_s: float | None) -> None:
        self._set(self._imposed_m_s, lane, limit_m_s)

    def advise(self, lane: str, share: float) -> None:
        """A share of the legal limit, rounded as a sign would show it."""
        legal_m_s = self.legal_m_s(lane)
        cut_m_s = (legal_m_s * (1 - share)) // SIGN_STEP_M_S * SIGN_STEP_M_S
        limit_m_s = max(legal_m_s - cut_m_s, LOWEST_ADVISED_M_S)
        self._set(self._advised_m_s, lane, limit_m_s if limit_m_s < legal_m_s else None)

    def advised_m_s(self, lane: str) -> float | None:
        return self._advised_m_s.get(lane)

    def _set(self, limits_m_s: dict[str, float], lane: str, limit_m_s: float | None) -> None:
        if limits_m_s.get(lane) == limit_m_s:
            return
        if limit_m_s is None:
            del limits_m_s[lane]
        else:
            limits_m_s[lane] = limit_m_s
        lower_m_s = [each[lane] for each in (self._imposed_m_s, self._advised_m_s) if lane in each]
        self._shown_m_s[lane] = min([self.legal_m_s(lane), *lower_m_s])
        self._sumo.lane.setMaxSpeed(lane, self._shown_m_s[lane])
