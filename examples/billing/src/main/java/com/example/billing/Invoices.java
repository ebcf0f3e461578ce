package com.example.billing;

import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import org.springframework.http.HttpStatus;
import org.springframework.security.access.prepost.PreAuthorize;
import org.springframework.stereotype.Service;
import org.springframework.web.server.ResponseStatusException;

/** Every tenant's invoices, in memory. */
@Service
public class Invoices {
    private final List<Invoice> invoices = new ArrayList<>();
    private long lastId;

    public synchronized List<Invoice> of(String tenant) {
        return invoices.stream().filter(invoice -> invoice.tenant().equals(tenant)).toList();
    }

    @PreAuthorize("hasRole('CLERK')")
    public synchronized Invoice create(String tenant, String customer, BigDecimal amount, LocalDate due) {
        if (customer == null || due == null || amount == null || amount.signum() <= 0) {
            throw new ResponseStatusException(HttpStatus.BAD_REQUEST, "an invoice needs a customer, a due date and an amount above zero");
        }
        var invoice = new Invoice(++lastId, tenant, customer, amount, due);
        invoices.add(invoice);
        return invoice;
    }

    @PreAuthorize("hasRole('MANAGER')")
    public synchronized void delete(String tenant, long id) {
        if (!invoices.removeIf(invoice -> invoice.id() == id && invoice.tenant().equals(tenant))) {
            throw new ResponseStatusException(HttpStatus.NOT_FOUND, "there is no invoice " + id);
        }
    }
}
