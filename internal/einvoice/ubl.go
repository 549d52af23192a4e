package einvoice

import (
	"cmp"
	"slices"
	"strings"
)

func readUBL(root *node) *Invoice {
	root.skip("UBLVersionID", "CustomizationID", "ProfileID")
	inv := &Invoice{
		TypeCode:          root.text("InvoiceTypeCode", "CreditNoteTypeCode"),
		Number:            root.text("ID"),
		Currency:          root.text("DocumentCurrencyCode"),
		Date:              root.date("IssueDate"),
		DueDate:           root.date("DueDate", "PaymentMeans/PaymentDueDate"),
		DeliveryDate:      root.date("Delivery/ActualDeliveryDate"),
		Period:            ublPeriod(root),
		BuyerReference:    root.text("BuyerReference"),
		OrderReference:    root.text("OrderReference/ID"),
		ContractReference: root.text("ContractDocumentReference/ID"),
		Preceding:         root.texts("BillingReference/InvoiceDocumentReference/ID"),
		Seller:            ublParty(root.at("AccountingSupplierParty/Party")),
		Buyer:             ublParty(root.at("AccountingCustomerParty/Party")),
		Payee:             ublParty(root.at("PayeeParty")),
		DeliverTo:         ublParty(root.at("Delivery/DeliveryParty")),
		PaymentReference:  strings.Join(slices.Compact(root.texts("PaymentMeans/PaymentID")), " "),
		PaymentTerms:      strings.Join(root.texts("PaymentTerms/Note"), " "),
		Notes:             root.texts("Note"),
		Totals:            ublTotals(root.at("LegalMonetaryTotal")),
	}
	if root.name == "CreditNote" {
		inv.Kind = CreditNote
	}
	if address := root.at("Delivery/DeliveryLocation/Address"); address != nil {
		inv.DeliverTo.setUBLAddress(address)
	}
	for _, means := range root.all("PaymentMeans") {
		account := means.at("PayeeFinancialAccount")
		inv.addPayment(means.text("PaymentMeansCode"), Account{
			IBAN: account.text("ID"), BIC: account.text("FinancialInstitutionBranch/ID"), Holder: account.text("Name"),
		})
	}
	inv.Allowances, inv.Charges = ublAdjustments(root)
	inv.readUBLTaxes(root)
	for _, line := range root.all(root.name + "Line") {
		inv.Lines = append(inv.Lines, ublLine(line))
	}
	for _, file := range root.all("AdditionalDocumentReference/Attachment/EmbeddedDocumentBinaryObject") {
		inv.Attachments = append(inv.Attachments, file.takeAttachment())
	}
	return inv
}

func ublPeriod(n *node) Period {
	return Period{From: n.date("InvoicePeriod/StartDate"), To: n.date("InvoicePeriod/EndDate")}
}

func ublParty(n *node) Party {
	party := Party{
		Name:      n.text("PartyLegalEntity/RegistrationName", "PartyName/Name"),
		Register:  n.text("PartyLegalEntity/CompanyID"),
		Contact:   n.text("Contact/Name"),
		Phone:     n.text("Contact/Telephone"),
		Email:     n.text("Contact/ElectronicMail"),
		Endpoint:  n.text("EndpointID"),
		LegalInfo: n.text("PartyLegalEntity/CompanyLegalForm"),
	}
	if name := n.text("PartyName/Name"); name != party.Name {
		party.TradingName = name
	}
	for _, id := range n.all("PartyIdentification/ID") {
		if party.ID == "" && id.attr("schemeID") != "SEPA" { // that is the ID of a creditor
			party.ID = id.take()
		}
	}
	for _, scheme := range n.all("PartyTaxScheme") {
		party.addTaxID(scheme.text("CompanyID"), scheme.text("TaxScheme/ID") == "VAT")
	}
	party.setUBLAddress(n.at("PostalAddress"))
	return party
}

func (p *Party) addTaxID(id string, isVAT bool) {
	if isVAT {
		p.VATID = join(", ", p.VATID, id)
	} else {
		p.TaxNumber = join(", ", p.TaxNumber, id)
	}
}

func (p *Party) setUBLAddress(n *node) {
	street := join(" ", n.text("StreetName"), n.text("BuildingNumber"))
	p.Street = join(", ", street, n.text("AdditionalStreetName"), n.text("AddressLine/Line"))
	p.Postcode, p.City, p.Country = n.text("PostalZone"), n.text("CityName"), n.text("Country/IdentificationCode")
}

func ublTotals(n *node) Totals {
	return Totals{
		Lines:      n.decimal("LineExtensionAmount"),
		Allowances: n.decimal("AllowanceTotalAmount"),
		Charges:    n.decimal("ChargeTotalAmount"),
		Net:        n.decimal("TaxExclusiveAmount"),
		Gross:      n.decimal("TaxInclusiveAmount"),
		Prepaid:    n.decimal("PrepaidAmount"),
		Rounding:   n.decimal("PayableRoundingAmount"),
		Due:        n.decimal("PayableAmount"),
	}
}

func (inv *Invoice) readUBLTaxes(root *node) {
	inv.Totals.Tax = inv.inOwnCurrency(root.all("TaxTotal/TaxAmount"))
	for _, n := range root.all("TaxTotal/TaxSubtotal") {
		tax := Tax{Base: n.decimal("TaxableAmount"), Amount: n.decimal("TaxAmount")}
		tax.Category, tax.Rate = ublCategory(n.at("TaxCategory"))
		tax.Exemption = join(" ",
			n.text("TaxCategory/TaxExemptionReasonCode"), n.text("TaxCategory/TaxExemptionReason"))
		inv.Taxes = append(inv.Taxes, tax)
	}
}

// inOwnCurrency picks among amounts, since the tax may also be stated in the currency of the seller's books.
func (inv *Invoice) inOwnCurrency(amounts []*node) Decimal {
	for _, amount := range amounts {
		if inv.Currency == "" || cmp.Or(amount.attr("currencyID"), inv.Currency) == inv.Currency {
			return amount.takeDecimal()
		}
	}
	return ""
}

func ublCategory(n *node) (category string, rate Decimal) {
	n.skip("TaxScheme/ID")
	return n.text("ID"), n.decimal("Percent")
}

func ublAdjustments(parent *node) (allowances, charges List[Adjustment]) {
	for _, n := range parent.all("AllowanceCharge") {
		adjustment := Adjustment{
			Amount:  n.decimal("Amount"),
			Reason:  n.text("AllowanceChargeReason", "AllowanceChargeReasonCode"),
			Percent: n.decimal("MultiplierFactorNumeric"),
			Base:    n.decimal("BaseAmount"),
		}
		adjustment.TaxCategory, adjustment.TaxRate = ublCategory(n.at("TaxCategory"))
		if isTrue(n.text("ChargeIndicator")) {
			charges = append(charges, adjustment)
		} else {
			allowances = append(allowances, adjustment)
		}
	}
	return allowances, charges
}

func isTrue(text string) bool { return text == "true" || text == "1" }

func ublLine(n *node) Line {
	quantity := n.at("InvoicedQuantity", "CreditedQuantity")
	line := Line{
		ID:          n.text("ID"),
		Name:        n.text("Item/Name"),
		Description: n.text("Item/Description"),
		Article:     n.text("Item/SellersItemIdentification/ID"),
		Quantity:    quantity.takeDecimal(),
		Unit:        quantity.attr("unitCode"),
		Price:       n.decimal("Price/PriceAmount"),
		PricePer:    n.decimal("Price/BaseQuantity"),
		Net:         n.decimal("LineExtensionAmount"),
		Period:      ublPeriod(n),
		OrderLine:   n.text("OrderLineReference/LineID"),
		Note:        strings.Join(n.texts("Note"), " "),
	}
	line.TaxCategory, line.TaxRate = ublCategory(n.at("Item/ClassifiedTaxCategory"))
	line.Allowances, line.Charges = ublAdjustments(n)
	line.Other = n.rest()
	return line
}
