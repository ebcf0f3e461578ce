package com.example.billing;

import java.math.BigDecimal;
import java.time.LocalDate;

public record Invoice(long id, String tenant, String customer, BigDecimal amount, LocalDate due) {}
