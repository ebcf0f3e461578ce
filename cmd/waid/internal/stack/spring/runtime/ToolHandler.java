package application.waid;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JavaType;
import io.modelcontextprotocol.common.McpTransportContext;
import io.modelcontextprotocol.spec.McpSchema.CallToolRequest;
import io.modelcontextprotocol.spec.McpSchema.CallToolResult;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.security.access.AccessDeniedException;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.security.core.context.SecurityContextImpl;
import org.springframework.web.ErrorResponseException;

/** Calls one exposed tool as the caller, if the token is for it and the role reaches its floor. */
record ToolHandler(AgentTool<Object> tool, JavaType inputType, String floor, Function<Caller, Authentication> signIn) {
    private static final Logger log = LoggerFactory.getLogger(ToolHandler.class);

    CallToolResult handle(McpTransportContext context, CallToolRequest request) {
        var caller = (Caller) context.get(AgentFilter.CALLER);
        var name = request.name();
        if (!name.equals(caller.tool())) {
            return failure("the token is not for " + name);
        }
        if (!caller.isAtLeast(floor)) {
            return failure(name + " needs the role " + floor);
        }
        Object input;
        try {
            input = ToolList.JSON.convertValue(Objects.requireNonNullElse(request.arguments(), Map.of()), inputType);
        } catch (IllegalArgumentException e) {
            return failure("the arguments do not fit " + name + ": " + e.getMessage().lines().findFirst().orElse(""));
        }
        try {
            return result(callAs(caller, input));
        } catch (Exception e) {
            return failure(explain(name, e));
        }
    }

    private Object callAs(Caller caller, Object input) throws Exception {
        SecurityContextHolder.setContext(new SecurityContextImpl(signIn.apply(caller)));
        try {
            return tool.call(input, caller);
        } finally {
            SecurityContextHolder.clearContext();
        }
    }

    /** Other exceptions may hold queries or secrets, so they go to the log alone. */
    private static String explain(String name, Exception e) {
        if (e instanceof AccessDeniedException) {
            return "the service does not allow you to call " + name;
        }
        if (e instanceof ErrorResponseException refusal && refusal.getStatusCode().is4xxClientError()) {
            return Objects.requireNonNullElse(refusal.getBody().getDetail(), refusal.getStatusCode().toString());
        }
        log.error("The tool {} failed", name, e);
        return name + " failed; the cause is in the service's log";
    }

    private static CallToolResult result(Object value) throws JsonProcessingException {
        var result = CallToolResult.builder();
        if (value instanceof String text) {
            return result.addTextContent(text).build();
        }
        var json = ToolList.JSON.writeValueAsString(value);
        if (json.startsWith("{")) {
            result.structuredContent(ToolList.JSON.readValue(json, Map.class));
        }
        return result.addTextContent(json).build();
    }

    private static CallToolResult failure(String reason) {
        return CallToolResult.builder().isError(true).addTextContent(reason).build();
    }
}
