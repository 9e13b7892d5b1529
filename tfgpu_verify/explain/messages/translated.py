"""apt and dpkg in any language, by the names, options and punctuation that no translation changes."""

from .message import Rule, Weight
from .signs import APT_WENT_ON, MODULE_LOADED

_MODULE_PACKAGES = ("nvidia-dkms", "nvidia-kernel-dkms", "nvidia-kernel-open-dkms")
_REST_OF_NAME = r"^[\w:-]{0,24}"
# A paste may hold only this list, whose heading has nothing untranslated.
DPKG_CLOSING_LIST = (
    "Errors were encountered while processing",
    "Fehler traten auf beim Bearbeiten von",
    "Foram encontrados erros enquanto processava",
    "Erros foram encontrados durante o processamento de",
    "Se encontraron errores al procesar",
    "Des erreurs ont été rencontrées pendant l'exécution",
    "Si sono verificati degli errori nell'elaborazione",
)
# From version 3, `apt` begins an error with a word that is translated. These are all that 3.0 has.
APT_ERROR_WORDS = (
    "Chyba",
    "Fehler",
    "Erreur",
    "Errore",
    "Fout",
    "Błąd",
    "Erro",
    "Eroare",
    "Ошибка",
    "Fel",
    "错误",
)
_ERROR = rf"(?<![A-Z])(?:E|Error|{'|'.join(APT_ERROR_WORDS)}) [:\uff1a] .{{0,110}}"

RULES = (
    Rule(
        "dkms-build-failed",
        Weight.LIKELY,
        detail="dpkg could not set up the package that builds the module.",
        says=_MODULE_PACKAGES,
        # The package's own failure, or that of one which depends on it.
        after=_REST_OF_NAME + r" (?:\(--configure\)|\([<>=]{1,2} [^)]{1,60}\) [;\uff1b])",
        mended_by=(MODULE_LOADED,),
    ),
    Rule(
        "dkms-build-failed",
        Weight.LIKELY,
        detail="dpkg's closing list of failures holds the package that builds the module.",
        says=tuple(f"{name} ... E: Sub-process /usr/bin/dpkg" for name in _MODULE_PACKAGES)
        + tuple(f"{heading} ... {name}" for heading in DPKG_CLOSING_LIST for name in _MODULE_PACKAGES),
        unless=("/var/cache/apt", "/tmp/apt-dpkg-install"),
        mended_by=(MODULE_LOADED,),
    ),
    Rule(
        "apt-locked",
        Weight.LIKELY,
        says=("/var/lib/dpkg/lock", "/var/lib/apt/lists/lock"),
        # Another process's number and name, or EAGAIN. EACCES, 13, only means that sudo was left out.
        after=r"^(?:-frontend)?[^(]{0,90}(?:\d \([a-z][\w.-]{1,20}\)|\(11:)",
        mended_by=(APT_WENT_ON,),
    ),
    Rule("dpkg-interrupted", Weight.LIKELY, says=("dpkg --configure -a",), before=_ERROR),
    Rule("apt-package-conflict", Weight.LIKELY, says=("apt --fix-broken install",), before=_ERROR),
    Rule("apt-repository-key", Weight.LIKELY, says=("Signed-By",), before=_ERROR),
)
