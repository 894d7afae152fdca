"""What the name of a column suggests, in the languages in which sales are most often exported."""

import re
from typing import Literal, NamedTuple
from unicodedata import normalize

Subject = Literal["basket", "owner", "shop", "item", "quantity", "weight", "date"]

# The names that the XES standard for event logs (IEEE 1849) gives to a case, an activity and a time.
XES_CASE, XES_ACTIVITY, XES_TIME = "case:concept:name", "concept:name", "time:timestamp"

# A word is matched without its accents. The subjects that say most about a name come first.
_SUBJECTS: dict[Subject, str] = {
    "quantity": "quantity|qty|qnty|qte|qta|qtd|units|pieces|pcs|menge|anzahl|stuck|stueck|stk|quantite"
    "|cantidad|unidades|quantita|quantidade|aantal|antal|ilosc|количество|数量",
    "weight": "freq|frequency|count|n|haufigkeit|effectif|frecuencia",
    "date": "date|day|datetime|timestamp|datum|tag|jour|fecha|dia|data|giorno|дата|日期",
    "item": "item|product|prod|article|sku|stock|movie|page|goods|artikel|produkt|ware|produit|producto"
    "|articulo|prodotto|articolo|produto|artigo|vara|towar|товар|商品",
    "basket": "transaction|trans|txn|tx|order|invoice|basket|receipt|ticket|bill|cart|session|visit|sale"
    "|purchase|bestell|auftrag|rechnung|beleg|bon|kassenbon|warenkorb|transaktion|commande|facture|panier"
    "|pedido|factura|compra|venta|venda|ordine|scontrino|fattura|factuur|kvitto|paragon|заказ|чек|订单",
    "owner": "customer|cust|client|member|user|patient|case|shopper|buyer|household|person|participant"
    "|respondent|subject|employee|student|account|kunde|mitglied|membre|cliente|socio|usuario|klant|kund"
    "|klient|клиент|客户",
    "shop": "store|shop|branch|till|outlet|filiale|kasse|magasin|caisse|tienda|negozio|loja|winkel",
}
# These words say how a column names its subject.
_MARKS = {
    "key": "id|tid|key|uuid|guid|identifier|identifiant|kennung",
    "number": "no|nr|num|number|nummer|numero|ref|reference|row|rownumber|index|#|номер|号|编号",
    "code": "code|cod|codigo|codice|kod|ean|upc|barcode|код",
    "contact": "zip|zipcode|postcode|plz|phone|telephone|fax",
    "name": "name|title|naam|nom|nombre|nome|nazwa|название|名称",
    "description": "desc|description|bezeichnung|beschreibung|libelle|designation|descripcion|descrizione"
    "|descricao|omschrijving|наименование",
    "filler": "de|du|del|do|da|di|bought|purchased|sold|ordered",
}
_SUBJECT = "|".join(f"(?P<{subject}>{words})" for subject, words in _SUBJECTS.items())
_MARK = "|".join(f"(?P<{mark}>{words})" for mark, words in _MARKS.items())
_BARE_MARK = re.compile(_MARK)
_COMPOUND = re.compile(rf"(?:{_SUBJECT})(?:s|n|en|ung|ungs|ing)??(?:{_MARK})?")  # `orderid`, `Bestellnummer`
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_A-Za-z]+|#")
_ACCENTS = re.compile("[\u0300-\u036f]")
_TALLY = re.compile(r"(num|number|no|nr)( of .*| \w+s)")  # `number of orders` names no order.
_NOT_BOUGHT = re.compile(r"stock|hand|available|inventory|(?:return|cancel|refund|backorder|retour|lager)\w*")
_USUAL_WORD = re.compile(
    "age|sex|gender|class|type|kind|category|group|label|status|state|result|outcome|target|level|grade|size"
    "|colou?r|shape|city|town|country|region|income|job|occupation|education|plan|risk|price|weather|outlook"
    "|species|brand|value|first|last|left|right|season|month|year|time|source|method|channel|segment|who|what"
)


class Hint(NamedTuple):
    """What a name says that its column is about, and whether it names such things by a key or number."""

    subject: Subject | None = None
    is_key: bool = False  # True of `CustomerID`, whose values are never amounts.
    is_id: bool = False  # True of that, and also of `InvoiceNo`, `StockCode` and `zip`.


_OF_XES = {XES_CASE: Hint("basket", is_key=True, is_id=True), XES_ACTIVITY: Hint("item")}


def is_usual_name(name: str) -> bool:
    """Whether a cell is likelier to name a column than to be a value."""
    patterns = _USUAL_WORD, _BARE_MARK, _COMPOUND
    return "_" in name or any(pattern.fullmatch(word) for word in _words(name) for pattern in patterns)


def hint_of(name: str) -> Hint:
    """What the words of a column's name suggest."""
    if name.lower() in _OF_XES:
        return _OF_XES[name.lower()]
    words = _words(name)
    if _TALLY.fullmatch(" ".join(words)):
        return Hint()
    matches = [_BARE_MARK.fullmatch(word) or _COMPOUND.fullmatch(word) for word in words]
    found = {kind for match in matches if match for kind, text in match.groupdict().items() if text}
    is_id = bool(found & {"key", "number", "code", "contact"})
    subject = _subject_among(found, words)
    # An unknown word may change the meaning, as `order status` is no order, unless the rest is clear enough.
    if not (all(matches) or is_id or "name" in found or subject in ("quantity", "date")):
        subject = None
    return Hint(subject, "key" in found, is_id)


def _subject_among(found: set[str], words: list[str]) -> Subject | None:
    """The subject of a name, given the subjects and marks that were `found` among its words."""
    subject = next((subject for subject in _SUBJECTS if subject in found), None)
    if subject == "weight" and found != {"weight"}:
        subject = "quantity" if "item" in found else None  # An `item count` counts no rows.
    if subject == "quantity" and any(map(_NOT_BOUGHT.fullmatch, words)):
        return None
    if len(words) == 1 and found in ({"code"}, {"description"}):
        return "item"
    return subject


def _words(name: str) -> list[str]:
    """The words of a name, also of `OrderID` or `order_id`, in small letters and without accents."""
    return [word.casefold() for word in _WORD.findall(_ACCENTS.sub("", normalize("NFD", name)))]
