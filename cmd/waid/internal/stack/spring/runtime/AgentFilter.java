package application.waid;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.proc.BadJOSEException;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpFilter;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;
import java.io.IOException;
import java.text.ParseException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.util.StringUtils;

/**
 * Answers /mcp ahead of Spring Security, and passes no request on. So the service's own rules need
 * no exception, and ICE's token opens no other route.
 */
final class AgentFilter extends HttpFilter {
    static final String CALLER = Caller.class.getName();

    private static final Logger log = LoggerFactory.getLogger(AgentFilter.class);
    private static final String BEARER = "Bearer ";

    private final TokenVerifier verifier;
    private final HttpServlet mcp;

    AgentFilter(TokenVerifier verifier, HttpServlet mcp) {
        this.verifier = verifier;
        this.mcp = mcp;
    }

    @Override
    protected void doFilter(HttpServletRequest request, HttpServletResponse response, FilterChain unused)
            throws IOException, ServletException {
        var caller = caller(request.getHeader("Authorization"));
        if (caller == null) {
            response.setStatus(HttpServletResponse.SC_UNAUTHORIZED);
            response.setHeader("WWW-Authenticate", "Bearer");
            return;
        }
        request.setAttribute(CALLER, caller);
        mcp.service(request, new WithoutErrorPage(response));
    }

    private Caller caller(String authorization) {
        if (!StringUtils.startsWithIgnoreCase(authorization, BEARER)) {
            return null;
        }
        try {
            return verifier.verify(authorization.substring(BEARER.length()));
        } catch (ParseException | BadJOSEException | JOSEException | RuntimeException e) {
            log.warn("Refused a token: {}", String.valueOf(e.getMessage()).replaceAll("\\p{Cntrl}", " "));
            return null;
        }
    }

    /** The error page is behind Spring Security, which would turn a 405 into a login. */
    private static final class WithoutErrorPage extends HttpServletResponseWrapper {
        WithoutErrorPage(HttpServletResponse response) {
            super(response);
        }

        @Override
        public void sendError(int status) {
            setStatus(status);
        }

        @Override
        public void sendError(int status, String message) {
            setStatus(status);
        }
    }
}
