package roster_test

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/ice-develop/ice/internal/roster"
	icev1 "github.com/ice-develop/ice/proto/ice/v1"
)

func summary(file string, options roster.Options) string {
	read, err := roster.Read(strings.NewReader(file), options)
	if err != nil {
		return err.Error()
	}
	var people []string
	for _, p := range read.People {
		people = append(people, fmt.Sprintf("%s %s %q %v", p.Name, icev1.Word(p.Role), p.Groups, !p.Inactive))
	}
	return strings.Join(people, "; ")
}

func TestFormsOfOneFile(t *testing.T) {
	const plain = "Email,Role,Groups,Status\nzoë@x,admin,desk;sales,Active\nb@x,,,Suspended\n"
	const want = `zoë@x admin ["desk" "sales"] true; b@x  [] false`
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(plain, ",", "\t"))
	for form, file := range map[string]string{
		"plain": plain, "UTF-16 with tabs": utf16, "CR": strings.ReplaceAll(plain, "\n", "\r"),
		"BOM and CRLF": "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"title rows":   "The \"staff\" list\nUser,admin\n,,,\n" + plain + ",,,\n",
		"sep":          "sep=;\nE-mail;ROLE;Groups;Active\n zoë@x ;Admin;desk, sales;yes\nb@x;;;no",
		"Okta":         "user.login,user.email,role,group.name,user.status\nzoë@x,Zoë@x,,desk,LOCKED_OUT\nb@x,b@x,,,DEPROVISIONED\nZOË@x,zoë@x,admin,sales,ACTIVE\n",
		"Entra":        "version:v1.0\nName [displayName] Required,User name [userPrincipalName] Required,Block sign in (Yes/No) [accountEnabled],role,memberOf\nZ,zoë@x,No,admin,desk|sales\nB,b@x,Yes,,\n",
		"Google":       "First Name [Required],Email Address [Required],Status [READ ONLY],Role,Groups\nZ,zoë@x,Active,admin,\"desk\nsales\"\nB,b@x,Archived,,\n",
	} {
		if got := summary(file, roster.Options{}); got != want {
			t.Errorf("%s: got %s", form, got)
		}
	}
}

func TestAmbiguityIsRefusedOrSettledByOptions(t *testing.T) {
	for _, c := range []struct {
		file    string
		options roster.Options
		want    string
	}{
		{file: " \n", want: "the file is empty"},
		{file: "Email\n", want: "nobody is listed below the header on line 1"},
		{file: "Email (work);Team\na@x;desk\n", want: "a@x  [] true"},
		{file: "User (all)\nEmail\na@x\n", want: `"Email" does not look like`},
		{file: "a@x\nb@x\n", want: "no header row"},
		{file: "Email\na@x\nzo\xeb@x\n", want: "line 3 is not UTF-8"},
		{file: "Staff\n\nEmail,Role\na@x,viewer\nb@x\n", want: "line 5: it has 1 of the header's 2 cells"},
		{file: "Staff\nEmail,Groups\na@x,\"desk", want: "line 3: extraneous or missing"},
		{file: "Email,Groups\na@x,desk,sales\n", want: "line 2: it has 3 cells"},
		{file: "Email,Role\na@x,owner\n,viewer\n", want: "--role-column none\nline 3: column \"Email\""},
		{file: "Email,Role\na@x,owner\n", options: roster.Options{Role: "none"}, want: "a@x  [] true"},
		{file: "Email,Role\na@x,viewer\nA@x,admin\n", want: "line 3: a@x is admin here and viewer on line 2"},
		{file: "Email,Enabled\na@x,true\na@x,false\n", want: "line 3: a@x has another status on line 2"},
		{file: "Email,Status\na@x,\n", want: "does not say whether"},
		{file: "Email,Left\na@x,true\n", options: roster.Options{Status: "Left"}, want: "does not say whether"},
		{file: "mail,upn\na@x,a@y\n", want: `line 2: columns "mail" and "upn" differ`},
		{file: "mail,upn\na@x,a@y\n", options: roster.Options{Name: "UPN"}, want: "a@y  [] true"},
		{file: "mail\na@x\n", options: roster.Options{Groups: "Teams"}, want: `no column is titled "Teams"`},
		{file: "mail\na@x\nTotal: 1\n", want: "line 3: column \"mail\": \"Total: 1\" does not look like"},
		{file: "mail,Group\na@x,\"Sales, EMEA\"\n", want: "add --group-separator"},
		{file: "mail,memberOf\na@x,\"CN=desk,DC=x\"\n", want: "add --group-separator"},
		{file: "mail,Group\na@x,\"Sales, EMEA\"\n", options: roster.Options{GroupSeparator: "none"}, want: `["Sales, EMEA"]`},
	} {
		if got := summary(c.file, c.options); !strings.Contains(got, c.want) {
			t.Errorf("%q: got %s, want %s", c.file, got, c.want)
		}
	}
}
