package com.example.billing;

import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.List;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** The back office's API. Its staff work for every tenant. */
@RestController
@RequestMapping("/api/invoices")
class InvoiceController {
    record Draft(String customer, BigDecimal amount, LocalDate due) {}

    private final Invoices invoices;

    InvoiceController(Invoices invoices) {
        this.invoices = invoices;
    }

    @GetMapping
    List<Invoice> list(@RequestParam String tenant) {
        return invoices.of(tenant);
    }

    @PostMapping
    Invoice create(@RequestParam String tenant, @RequestBody Draft draft) {
        return invoices.create(tenant, draft.customer(), draft.amount(), draft.due());
    }

    @DeleteMapping("/{id}")
    void delete(@RequestParam String tenant, @PathVariable long id) {
        invoices.delete(tenant, id);
    }
}
