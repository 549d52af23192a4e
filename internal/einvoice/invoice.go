// Package einvoice reads electronic invoices after EN 16931: XRechnung in UBL
// and CII, and the XML of ZUGFeRD and Factur-X.
package einvoice

import (
	"cmp"
	"slices"
	"strings"
)

// A Kind says what an invoice does to the books.
type Kind string

// The kinds of invoice.
const (
	Ordinary   Kind = "invoice"
	CreditNote Kind = "credit_note" // its amounts are owed to the buyer
	Correction Kind = "correction"
	SelfBilled Kind = "self_billed" // written by the buyer; in German, too, a "Gutschrift"
)

// An Invoice has the same fields in either syntax, so that an expression never
// meets a missing one: a text is then empty, and a number null. Dates have the
// form 2026-03-02. Amounts keep the sign that the file gives them.
type Invoice struct {
	Kind     Kind   `json:"kind"`
	TypeCode string `json:"type_code"` // of UNTDID 1001
	Number   string `json:"number"`
	Currency string `json:"currency"`

	Date         string `json:"date"`
	DueDate      string `json:"due_date"`
	DeliveryDate string `json:"delivery_date"`
	Period       Period `json:"period"`

	BuyerReference    string       `json:"buyer_reference"` // in Germany's public sector, the Leitweg-ID
	OrderReference    string       `json:"order_reference"`
	ContractReference string       `json:"contract_reference"`
	Preceding         List[string] `json:"preceding"` // numbers of the invoices that it corrects or follows

	Seller    Party `json:"seller"`
	Buyer     Party `json:"buyer"`
	Payee     Party `json:"payee"` // the seller, unless the invoice names another
	DeliverTo Party `json:"deliver_to"`

	IBAN             string        `json:"iban"` // of the first account
	Accounts         List[Account] `json:"accounts"`
	PaymentMeans     List[string]  `json:"payment_means"` // codes of UNTDID 4461
	DirectDebit      bool          `json:"direct_debit"`  // the payee collects the amount
	PaymentReference string        `json:"payment_reference"`
	PaymentTerms     string        `json:"payment_terms"`

	Lines      List[Line]       `json:"lines"`
	Allowances List[Adjustment] `json:"allowances"`
	Charges    List[Adjustment] `json:"charges"`
	Taxes      List[Tax]        `json:"taxes"`
	Totals     Totals           `json:"totals"`

	Notes List[string] `json:"notes"`
	Other List[string] `json:"other"` // all that has no field here, as "element: value"

	SumsAddUp    bool         `json:"sums_add_up"`
	TotalOnPages *bool        `json:"total_on_pages"` // nil unless it came in a PDF
	Problems     List[string] `json:"problems"`       // as sentences

	Attachments []Attachment `json:"-"`
}

// A Period may be open at either end.
type Period struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// A Party is a company or a person.
type Party struct {
	Name        string `json:"name"`
	TradingName string `json:"trading_name"`
	ID          string `json:"id"` // such as a customer or supplier number
	VATID       string `json:"vat_id"`
	TaxNumber   string `json:"tax_number"`
	Register    string `json:"register"` // its entry in a register of companies
	Street      string `json:"street"`
	Postcode    string `json:"postcode"`
	City        string `json:"city"`
	Country     string `json:"country"`
	Contact     string `json:"contact"`
	Phone       string `json:"phone"`
	Email       string `json:"email"`
	Endpoint    string `json:"endpoint"` // its address for electronic invoices
	LegalInfo   string `json:"legal_info"`
}

// An Account is one to which the amount can be paid.
type Account struct {
	IBAN   string `json:"iban"` // without spaces; or another kind of account number
	BIC    string `json:"bic"`
	Holder string `json:"holder"`
}

// A Line is one item.
type Line struct {
	ID          string           `json:"id"`
	Name        string           `json:"name"`
	Description string           `json:"description"`
	Article     string           `json:"article"` // the seller's number
	Quantity    Decimal          `json:"quantity"`
	Unit        string           `json:"unit"`  // a code of UN/ECE Recommendation 20
	Price       Decimal          `json:"price"` // net
	PricePer    Decimal          `json:"price_per"`
	Net         Decimal          `json:"net"`
	TaxRate     Decimal          `json:"tax_rate"`
	TaxCategory string           `json:"tax_category"`
	Period      Period           `json:"period"`
	OrderLine   string           `json:"order_line"`
	Note        string           `json:"note"`
	Allowances  List[Adjustment] `json:"allowances"`
	Charges     List[Adjustment] `json:"charges"`
	Other       List[string]     `json:"other"`

	isSubtotal bool
}

// An Adjustment is an allowance or a charge.
type Adjustment struct {
	Amount      Decimal `json:"amount"`
	Reason      string  `json:"reason"`
	Percent     Decimal `json:"percent"`
	Base        Decimal `json:"base"`
	TaxRate     Decimal `json:"tax_rate"`
	TaxCategory string  `json:"tax_category"`
}

// A Tax is the VAT of one category and rate.
type Tax struct {
	Category  string  `json:"category"` // of UNTDID 5305: S is the standard rate, AE reverse charge
	Rate      Decimal `json:"rate"`
	Base      Decimal `json:"base"`
	Amount    Decimal `json:"amount"`
	Exemption string  `json:"exemption"`
}

// Totals are as the file states them.
type Totals struct {
	Lines      Decimal `json:"lines"`
	Allowances Decimal `json:"allowances"`
	Charges    Decimal `json:"charges"`
	Net        Decimal `json:"net"`
	Tax        Decimal `json:"tax"`
	Gross      Decimal `json:"gross"`
	Prepaid    Decimal `json:"prepaid"`
	Rounding   Decimal `json:"rounding"`
	Due        Decimal `json:"due"`
}

// An Attachment is a file inside an invoice, or why that cannot be decoded.
type Attachment struct {
	Name string
	Data []byte
	Err  error
}

var syntaxes = map[string]func(*node) *Invoice{
	"Invoice":               readUBL,
	"CreditNote":            readUBL,
	"CrossIndustryInvoice":  readCII,
	"CrossIndustryDocument": readCII,
}

// Parse reads a text for which [Is] holds, and checks its sums.
func Parse(text string) (*Invoice, error) {
	root, err := parseTree(text)
	if err != nil {
		return nil, err
	}
	read := syntaxes[root.name]
	if read == nil {
		return nil, errNoInvoice
	}
	if len(root.all(root.name+"Line"))+len(root.all("SupplyChainTradeTransaction/"+ciiLineName)) > maxLines {
		return nil, ErrTooLarge
	}
	inv := read(root)
	inv.Kind = cmp.Or(inv.Kind, kindOf(inv.TypeCode))
	inv.Payee = cmp.Or(inv.Payee, inv.Seller)
	if len(inv.Accounts) > 0 {
		inv.IBAN = inv.Accounts[0].IBAN
	}
	inv.DirectDebit = slices.Contains(inv.PaymentMeans, "49") || slices.Contains(inv.PaymentMeans, "59")
	inv.Other = root.rest()
	inv.checkSums(root.malformedNumbers())
	return inv, nil
}

func kindOf(typeCode string) Kind {
	switch typeCode {
	case "81", "83", "261", "262", "296", "308", "381", "396", "420", "458", "502", "503", "532":
		return CreditNote
	case "384", "471", "472", "473":
		return Correction
	case "389", "500", "501", "527":
		return SelfBilled
	}
	return Ordinary
}

func (inv *Invoice) addPayment(means string, account Account) {
	if means != "" && !slices.Contains(inv.PaymentMeans, means) {
		inv.PaymentMeans = append(inv.PaymentMeans, means)
	}
	if account != (Account{}) {
		account.IBAN = strings.ReplaceAll(account.IBAN, " ", "")
		inv.Accounts = append(inv.Accounts, account)
	}
}

// join leaves out what is empty.
func join(separator string, texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), separator)
}
