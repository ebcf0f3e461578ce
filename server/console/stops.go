package console

import (
	"github.com/ice-develop/ice/internal/names"
	"github.com/ice-develop/ice/internal/refusal"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

func withdrawPage(v *visit) (view, error) {
	shown, resp, err := v.version("withdraw", "Withdraw ")
	if err == nil {
		shown.Data["Plan"], err = v.api.Withdraw(v.ctx, &icev1.WithdrawRequest{App: v.app(), Version: resp.Version.Number, DryRun: true})
	}
	return shown, err
}

func withdraw(v *visit) (outcome, error) {
	if err := v.confirmed(); err != nil {
		return outcome{}, err
	}
	version := number(v.Sent("version"))
	resp, err := v.api.Withdraw(v.ctx, &icev1.WithdrawRequest{App: v.app(), Version: version, Reason: v.Sent("reason")})
	notice := "Withdrew " + names.Version(v.app(), version) + ". It was installed in " + names.Count(resp.GetInstallers().GetTenantCount(), "tenant") + "."
	return outcome{notice: notice, next: appURL(v.app())}, err
}

func suspendPage(v *visit) (view, error) {
	overview, err := v.overview()
	return view{name: "suspend", Title: "Suspend " + v.app(), Section: "apps", Data: data{"App": v.app(), "Overview": overview}}, err
}

func suspend(v *visit) (outcome, error) {
	request, what := &icev1.SuspendRequest{App: v.app(), Reason: v.Sent("reason")}, v.app()
	// To the API, no tools means all of them.
	if request.Tools = v.sentList("tools"); (len(request.Tools) == 0) != (v.Sent("scope") == "app") {
		return outcome{}, refusal.BadRequest.Errorf("name the tools to stop, or choose the whole app and name none")
	}
	if len(request.Tools) > 0 {
		what = names.Some(request.Tools)
	}
	_, err := v.api.Suspend(v.ctx, request)
	return outcome{notice: "Suspended " + what + " in every tenant.", next: appURL(v.app())}, err
}

func resume(v *visit) (outcome, error) {
	resp, err := v.api.Resume(v.ctx, &icev1.ResumeRequest{App: v.app(), Tools: v.sentList("tool")})
	if !resp.GetResumed() {
		return outcome{notice: "That suspension had been lifted already."}, err
	}
	return outcome{notice: "Lifted the suspension."}, nil
}
