package application.waid;

import java.security.Principal;
import java.util.List;

/**
 * Who ICE says is calling. Take the tenant and the member from here, never from arguments.
 *
 * @param id the member's ID, which never changes
 * @param member the member's name, which is unique only in the tenant
 * @param role viewer, editor or admin, within the tenant
 * @param tool the one tool that the token is for
 */
public record Caller(String id, String member, String tenant, String role, String tool) implements Principal {
    static final List<String> ROLES = List.of("viewer", "editor", "admin");

    public boolean isAtLeast(String least) {
        return ROLES.contains(least) && ROLES.indexOf(role) >= ROLES.indexOf(least);
    }

    /** The ID, because a tenant chooses its members' names and could pick one of this service's own users. */
    @Override
    public String getName() {
        return id;
    }
}
