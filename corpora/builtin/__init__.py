"""The corpora that `prepare` knows by name."""

from . import demo, multi30k, sick, sst, wsr

BUILTINS = {
    "demo": demo.DEMO,
    "sick": sick.RELATEDNESS,
    "sick-entailment": sick.ENTAILMENT,
    "sst": sst.FINE_GRAINED,
    "sst-binary": sst.BINARY,
    "wsr": wsr.WSR,
    "multi30k": multi30k.TRANSLATION,
    "multi30k-autoencoder": multi30k.AUTOENCODER,
}
