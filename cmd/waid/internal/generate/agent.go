package generate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"

	"github.com/ice-develop/ice/cmd/waid/internal/stack"
)

// An Agent is a coding agent's command, which reads its prompt from standard input.
type Agent struct {
	Name, npmPackage string
	// args allow edits in the working directory, and ask nobody anything.
	args []string
}

var agents = []Agent{
	{"codex", "@openai/codex", []string{"exec", "--sandbox", "workspace-write", "--skip-git-repo-check", "--color", "never", "-"}},
	{"claude", "@anthropic-ai/claude-code", []string{"--print", "--restricted", "--strict-mcp-config", "--permission-mode", "acceptEdits"}},
}

// AgentNames are in the order of preference.
func AgentNames() (names []string) {
	for _, agent := range agents {
		names = append(names, agent.Name)
	}
	return names
}

// FindAgent returns the agent of that name, or the first that is installed if the name is empty.
func FindAgent(name string) (Agent, error) {
	advice := []string{"no coding agent was found on PATH. Install one, and log in to it:"}
	if name != "" {
		advice = []string{name + " was not found on PATH. Install it, and log in to it:"}
	}
	for _, agent := range agents {
		if name != "" && name != agent.Name {
			continue
		}
		if _, err := exec.LookPath(agent.Name); err == nil {
			return agent, nil
		}
		advice = append(advice, "  npm install --global "+agent.npmPackage)
	}
	advice = append(advice, "Or write the tools yourself, and take them from your server with `waid app import` or `waid service import`.")
	return Agent{}, errors.New(strings.Join(advice, "\n"))
}

func (a Agent) ask(ctx context.Context, dir, prompt string, timeout time.Duration, log io.Writer) error {
	err := stack.Command{
		Dir: dir, Args: append([]string{a.Name}, a.args...), Stdin: strings.NewReader(prompt), Log: log, Timeout: timeout,
	}.Run(ctx)
	if err != nil {
		return fmt.Errorf("the agent did not finish: %w", err)
	}
	return nil
}
