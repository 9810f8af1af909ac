"""What the names of layers, blocks and line styles say, in several languages and in AIA codes.

A word below matches a whole word of a name, perhaps in the plural. A star stands for any letters, since
German, Dutch and the Nordic languages run their words together.
"""

import re
import unicodedata
from functools import cache

from twin.plan.dxf.strokes import Hint
from twin.plan.model import Role


def _words(listed: str) -> re.Pattern[str]:
    alternatives = "|".join(word.replace("*", r"\w*") for word in listed.split())
    return re.compile(rf"\b(?:{alternatives})(?:s|es|e|en|n)?\b")


ANNOTATION = _words("""
    anno* dim dimension* *text txt note label tag iden legend defpoints nplt leader callout
    symb* keynote title* ttlb tblk border sheet viewport vport revcloud revision north scalebar
    logo *bemass* *beschrift* schriftfeld plankopf planrahmen blattrahmen cotation cote cota
    acotacion cartouche texto testo testi tekst* quota quote quotatur* cartiglio cajetin rotulo
    maatvoering wymiar* opis* grid axis axes achse raster eje centerline centreline stramien
    размер* текст* оси рамка штамп *标注* *文字* *轴线* *图框* *尺寸* *寸法*
""")
OFF_THE_FLOOR = _words("""
    footer footing foundation fndn stem slab roof* ceiling clng beam header joist truss overhead
    ovhd abov* demo demolish* demolition future hidden clearance clr envelope lighting lite
    duct* hvac sprinkler sprn wiring cable* powr fundament* dach* decke abbruch unterzug toiture
    plafond poutre techo viga cubierta soffitto tetto кровл* фундамент*
""")
DOOR = _words("""
    door doorway rollerdoor overheaddoor firedoor opening opng gate swing tur *tuer *turen
    innentur aussentur tor rolltor *offnung porte portail ouverture puerta porta porton *deur
    dorr* drzwi dver* двер* ворота проем* *门* *扉* *ドア*
""")
WALL = _words("""
    *wall *wand *waende *mauer* mur muro muri pared parete pareti parede *muur muren *vagg*
    *vegg* scian* stena steny duvar* стен* *墙* *壁* *벽*
""")
WALL_LIKE = _words("""
    partition prtn column col pillar pier window glaz* glass fence* fencing railing guardrail
    barrier facade *stutze *stuetze saule *fenster *zaun cloison poteau poteaux fenetre tabique
    pilar columna coluna pilastr* colonn* ventana janela finestr* *kolom* slup* okna перегород*
    колонн* окн* *柱* *窗*
""")
EQUIPMENT = _words("""
    equip* eqpm eqp eq machin* mach furn* rack* shelf shelv* conveyor* *bench desk table chair
    cabinet case casework fixture fixt pfix appliance robot* cnc press lathe tank pallet
    obstacle stair* strs elevator evtr sanitary counter locker workstation *maschine anlage
    *mobel *moebel moblierung *regal *einrichtung* ausstattung forder* *treppe mobilier meuble
    escalier rayonnage maquin* mobiliario mueble estanteria escalera macchin* arred*
    attrezzatur* scaffal* meubil* meubel stelling maszyn* meble maskin* оборудован* мебел*
    стеллаж* станк* лестниц* *设备* *家具* *货架* *楼梯* *設備* *機械*
""")
AREA_OR_MARKING = _words("""
    *room space area zone office path route lane aisle walkway marking flow footprint frame flor
    hatch* patt fill temp construction entrance entry exit site parking landscape tree *raum
    raume *flache buro *weg rahmen schraffur piece bureau cadre hachure sala zona oficina marco
    locale locali ruimte kader помещен* зон* *房间*
""")
SHEET_BLOCK = _words("title* ttlb tblk north* scalebar logo legend schriftfeld plankopf cartouche cajetin")
ARROWHEAD_BLOCK = re.compile(r"_(ARCHTICK|OBLIQUE|CLOSED|OPEN|DOT|SMALL|ORIGIN)", re.IGNORECASE)
EXTERNAL_REFERENCE = re.compile(r"^.*(?:\$\d+\$|\|)")
WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W\d_]+")

# The first match wins: A-WALL-DIMS is annotation, WALL-OPENINGS a door and OFFICE-WALLS a wall.
ROLES = (
    (ANNOTATION, Role.DRAWING),
    (OFF_THE_FLOOR, Role.DRAWING),
    (DOOR, Role.DOOR),
    (WALL, Role.WALL),
    (WALL_LIKE, Role.WALL),
    (_words("zone area marking path route"), Role.DRAWING),
    (EQUIPMENT, Role.EQUIPMENT),
    (AREA_OR_MARKING, Role.DRAWING),
)


def role_from_layer_name(name: str) -> Role | None:
    words = _plain_words(name)
    return next((role for pattern, role in ROLES if pattern.search(words)), None)


def names_a_wall(name: str) -> bool:
    """Columns, windows and fences block like walls, but do not say where the building ends."""
    return WALL.search(_plain_words(name)) is not None


@cache
def hint_from_block_name(name: str) -> Hint:
    words = _plain_words(name)
    if ARROWHEAD_BLOCK.match(name):
        return Hint.ARROWHEAD
    if SHEET_BLOCK.search(words) or name.upper().startswith("*D"):
        return Hint.ANNOTATION
    if EQUIPMENT.search(words):
        return Hint.EQUIPMENT
    return Hint.DOOR if DOOR.search(words) and not WALL.search(words) else Hint.NONE


def is_centre_line_style(linetype: str) -> bool:
    return any(style in linetype.upper() for style in ("CENTER", "DASHDOT", "PHANTOM"))


def _plain_words(name: str) -> str:
    """In lower case, without accents and without the name of the drawing that it was bound from."""
    letters = unicodedata.normalize("NFD", EXTERNAL_REFERENCE.sub("", name))
    unaccented = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", letters))
    return WORD_BREAK.sub(" ", unaccented).casefold().replace("ł", "l").replace("ø", "o")
