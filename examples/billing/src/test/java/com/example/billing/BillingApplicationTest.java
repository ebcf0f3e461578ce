package com.example.billing;

import static org.junit.jupiter.api.Assertions.assertThrows;

import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.security.core.AuthenticationException;

@SpringBootTest
class BillingApplicationTest {
    @Test
    void aStrangerCannotDelete(@Autowired Invoices invoices) {
        assertThrows(AuthenticationException.class, () -> invoices.delete("demo", 1));
    }
}
