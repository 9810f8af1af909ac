"""Which readings of a survey a model learns from: the options of a recipe, applied."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from models.published.correlation import correlation_with_position
from twin.errors import InputError
from twin.radio.names import SNR_SHIFT_DB, snr_name
from twin.radio.recipe import Recipe
from twin.radio.survey import Fingerprints, Survey

Mask = NDArray[np.bool_]


def chosen_features(survey: Survey, recipe: Recipe) -> Fingerprints:
    """Every scan, with only the wanted columns. Each of those was heard at least once."""
    scans = survey.fingerprints
    if scans.rssi_dbm.count_nonzero() == 0:
        raise InputError("No scan of the survey heard a transmitter. Check its signal strength columns.")
    rssi_dbm = _without_outliers(scans.rssi_dbm, recipe)
    wanted = rssi_dbm.count_nonzero(axis=0) > 0
    if recipe.ssid is not None:
        wanted = _in_networks(wanted, scans.ssids, recipe.ssid)
    if recipe.pearson is not None:
        wanted = _correlated(wanted, rssi_dbm, survey, recipe.pearson)

    features = Fingerprints(scans.transmitters, rssi_dbm, scans.snr_db)
    if recipe.snr:
        if scans.snr_db is None or not np.isfinite(scans.snr_db[:, wanted].data).any():
            raise InputError("The survey has no signal-to-noise ratios. Add an snr column, or turn SNR off.")
        features = with_snr_channels(features)
        wanted = np.tile(wanted, 2) & (features.rssi_dbm.count_nonzero(axis=0) > 0)
    columns = np.flatnonzero(wanted)
    return Fingerprints(tuple(features.transmitters[i] for i in columns), features.rssi_dbm[:, columns])


def with_snr_channels(scans: Fingerprints) -> Fingerprints:
    """A second column for each transmitter, holding what `snr_readings` makes of its SNR."""
    if scans.snr_db is None:
        return scans
    channels = scans.snr_db.astype(np.float64)
    shifted = channels.data + SNR_SHIFT_DB
    channels.data = np.where(shifted < 0, shifted, 0.0)
    channels.eliminate_zeros()
    names = (*scans.transmitters, *map(snr_name, scans.transmitters))
    return Fingerprints(names, hstack([scans.rssi_dbm, channels], format="csr"))


def in_band(dbm: NDArray[np.floating], recipe: Recipe) -> Mask:
    return (dbm >= (recipe.weakest_dbm or -np.inf)) & (dbm <= (recipe.strongest_dbm or 0.0))


def _without_outliers(rssi_dbm: csr_array, recipe: Recipe) -> csr_array:
    kept = rssi_dbm.astype(np.float64, copy=True)
    kept.data *= in_band(kept.data, recipe)
    kept.eliminate_zeros()
    if kept.nnz == 0:
        raise InputError(
            "Every reading lies outside the outlier band. Widen it: the survey's readings run "
            f"from {rssi_dbm.data.min():g} to {rssi_dbm.data.max():g} dBm."
        )
    return kept


def _in_networks(wanted: Mask, ssids: tuple[str | None, ...] | None, networks: str) -> Mask:
    if ssids is None or not any(ssids):
        raise InputError("The survey names no networks, so it cannot be filtered by SSID. Leave that empty.")
    names = {networks, *map(str.strip, networks.split(","))}  # an SSID may itself hold a comma
    kept: Mask = wanted & np.array([ssid in names for ssid in ssids])
    if not kept.any():
        heard = sorted({ssid for ssid, is_heard in zip(ssids, wanted, strict=True) if ssid and is_heard})
        raise InputError(f"No access point belongs to {networks!r}. The survey heard: {', '.join(heard)}.")
    return kept


def _correlated(wanted: Mask, rssi_dbm: csr_array, survey: Survey, least: float) -> Mask:
    if survey.names_places:
        raise InputError(
            "The Pearson filter needs x and y, and the survey only names places. Leave it empty."
        )
    size = correlation_with_position(rssi_dbm, survey.xy)
    if size[wanted].max() < least:
        raise InputError(
            f"No transmitter has a correlation of {least:g} with x or y. "
            f"Lower the Pearson filter: the largest is {size[wanted].max():.3f}."
        )
    return wanted & (size >= least)
