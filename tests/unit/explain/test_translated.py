"""apt and dpkg in other languages, with invented values."""

import pytest

from .logs import explain


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        ("dpkg: Fehler beim Bearbeiten des Paketes nvidia-dkms-570 (--configure):", "dkms-build-failed"),
        (" nvidia-driver-570 depende de nvidia-dkms-570 (>= 570.86.15); porém:", "dkms-build-failed"),
        (
            "Fehler traten auf beim Bearbeiten von:\n nvidia-dkms-570\n"
            "E: Sub-process /usr/bin/dpkg returned an error code (1)",
            "dkms-build-failed",
        ),
        ("E: Der dpkg-Prozess wurde unterbrochen; Sie müssen »sudo dpkg --configure -a« ausführen", "dpkg-interrupted"),
        ("E: Dependências desencontradas. Tente 'apt --fix-broken install' sem pacotes", "apt-package-conflict"),
        (
            "E: Konnte keine Sperre /var/lib/dpkg/lock-frontend bekommen. Sie wird vom Prozess 812 (apt) gehalten",
            "apt-locked",
        ),
        ("E: Für Option Signed-By wurden widersprüchliche Werte gesetzt", "apt-repository-key"),
        # The first words are those of apt 3.0's catalogues.
        ("Fehler: Sie müssen »sudo dpkg --configure -a« ausführen", "dpkg-interrupted"),
        ("Erreur\xa0: essayez « apt --fix-broken install » sans paquet", "apt-package-conflict"),
        ("Fehler: Paket nvidia-driver-570 kann nicht gefunden werden.", None),
        ("Erro: Impossível encontrar o pacote nvidia-driver-570", None),
        ("Erreur\xa0: Impossible de trouver le paquet nvidia-driver-570", None),
        ("错误\uff1a 无法定位软件包 nvidia-driver-570", None),
        ("dpkg: erro ao processar o pacote vim (--configure):", None),
        ("dpkg: Fehler beim Bearbeiten des Archivs /tmp/a.deb (--unpack):", None),
        ("Erros foram encontrados durante o processamento de:\n nvidia-dkms-570", "dkms-build-failed"),
        ("Des erreurs ont été rencontrées pendant l'exécution\xa0:\n vim", None),
        ("Fehl:3 http://a.example stable InRelease", None),
        ("E: Sperrdatei /var/lib/dpkg/lock-frontend nicht geöffnet - open (13: Keine Berechtigung)", None),
    ],
)  # fmt: skip
def test_an_error_in_any_language_is_an_error(log, cause):
    explanation = explain(f"{log}\n")
    assert (explanation.cause, explanation.verdict) == (cause, "fail" if cause else "unrecognised")
