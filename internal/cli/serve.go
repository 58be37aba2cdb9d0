package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/prompttune/prompttune/internal/server/mcpserver"
	"github.com/prompttune/prompttune/internal/server/service"
	"github.com/prompttune/prompttune/internal/server/web"
	"github.com/spf13/cobra"
)

// bindService adds the flags that serve and mcp share.
func bindService(cmd *cobra.Command, o *service.Config) {
	bindVersionModels(cmd, &o.Servers)
	cmd.Flags().BoolVar(&o.ReadOnly, "read-only", false, "refuse every change to the catalog")
	cmd.Flags().IntVar(&o.Queue, "queue", 32, "`number` of inputs that may wait for a model; more are refused")
	// A caller is waiting, and would rather hear of a fault than sit through retries.
	cmd.Flag("timeout").Usage = "`time` within which an input must be answered"
	o.Servers.RetryTime = 3 * time.Second
	cmd.Flag("retry-time").DefValue = o.Servers.RetryTime.String()
}

// newService checks the flags and the catalog. The caller closes the service.
func newService(ctx context.Context, c *console, o service.Config) (*service.Service, error) {
	if err := o.Servers.Check(); err != nil {
		return nil, err
	}
	if o.Queue < 0 {
		return nil, usagef("--queue cannot be negative")
	}
	o.App = c.app()
	svc := service.New(o)
	return svc, svc.Check(ctx)
}

type serveOptions struct {
	service.Config
	address, log string
	hosts        []string
	noToken      bool
	traffic      trafficFlags
}

func newServeCmd(c *console) *cobra.Command {
	var o serveOptions
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve web pages and a JSON API for the catalog and its runs",
		Long: `Serve web pages and a JSON API for the catalog and its runs. In the pages you
can also upload a file, label its rows and tune on it, unless it is --read-only.

It also speaks OpenAI's chat API under /v1, where a model may be a version, such as
tickets@production. With --upstream it stands in front of your app's own server:
--record saves what the app asks, and --route answers what a version is sure of.

Open the link that it prints. The token in it keeps this machine's other accounts
from your rows and tags; programs here need none to get answers.

For other machines, put a secret in PROMPTTUNE_TOKEN. Then --addr may be any address,
and every request but /healthz must carry the secret: as a bearer token, or as the
password in a browser.`,
		Example: "  prompttune serve\n  prompttune serve --upstream https://api.openai.com/v1 --record traffic --route tickets@production\n  PROMPTTUNE_TOKEN=$(cat token) prompttune serve --addr :8765 --read-only",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return runServe(cmd.Context(), c, o) },
	}
	bindService(cmd, &o.Config)
	cmd.Flags().StringVar(&o.address, "addr", "127.0.0.1:8765", "`host:port` to listen on; port 0 takes any that is free")
	cmd.Flags().StringVar(&o.log, "log", "", "append the API's inputs and answers to this .jsonl `file`, which then holds your users' texts")
	cmd.Flags().StringSliceVar(&o.hosts, "allow-host", nil, "further host `names` by which the server is reached")
	cmd.Flags().BoolVar(&o.noToken, "no-token", false, "let every account on this machine in, with no token; only on loopback")
	o.traffic.bind(cmd, c, &o.Traffic)
	return cmd
}

func runServe(ctx context.Context, c *console, o serveOptions) error {
	svc, err := newService(ctx, c, o.Config)
	if err != nil {
		return err
	}
	defer svc.Close()
	access, err := accessFor(c, o)
	if err != nil {
		return err
	}
	if svc.Log, err = openAnswerLog(c, o.log); err != nil {
		return err
	}
	if err := o.traffic.open(ctx, c, svc); err != nil {
		return err
	}
	listener, err := web.Listen(o.address, access)
	if errors.Is(err, web.ErrExposed) {
		return usagef("--addr %s: %w; put a secret in PROMPTTUNE_TOKEN%s, or listen on 127.0.0.1", o.address, err,
			map[bool]string{true: " and leave out --no-token"}[o.noToken])
	} else if err != nil {
		return usagef("%w: choose another address with --addr", err)
	}
	defer listener.Close()
	if !o.ReadOnly {
		if err := svc.Workbench.Sweep(ctx); err != nil {
			c.warnf("cannot remove the parts of unfinished uploads: %v", err)
		}
	}
	url := web.URL(listener)
	if svc.Traffic.Upstream != nil && strings.HasPrefix(strings.Replace(svc.Traffic.Upstream.String(), "//localhost:", "//127.0.0.1:", 1), strings.Replace(url, "//localhost:", "//127.0.0.1:", 1)+"/") {
		return usagef("--upstream is this server itself: give the address that your app uses now")
	}
	where := map[string]string{"url": url, "link": url}
	if access.Local { // a secret of the user's own is not for a log
		where["link"], where["token"] = url+"/?token="+access.Token, access.Token
	}
	c.remarkf("Serving %s (Ctrl-C stops it) at %s", svc.App.Catalog, where["link"])
	if upstream := svc.Traffic.Upstream; upstream != nil {
		c.remarkf("Give your app the base URL %s/v1. What no version answers goes on to %s.", url, upstream)
	}
	if c.json {
		if err := c.writeJSON(where); err != nil {
			return err
		}
	}
	return web.Serve(ctx, listener, svc, access)
}

func openAnswerLog(c *console, path string) (*service.AnswerLog, error) {
	if path == "" {
		return nil, nil
	} else if !strings.EqualFold(filepath.Ext(path), ".jsonl") {
		return nil, usagef("--log %s: name a file that ends in .jsonl", path)
	}
	log, err := service.NewAnswerLog(path, func(err error) { c.warnf("answers are missing from --log: %v", err) })
	if err != nil {
		return nil, usagef("--log: %w", err)
	}
	return log, nil
}

func accessFor(c *console, o serveOptions) (web.Access, error) {
	access := web.Access{Token: strings.TrimSpace(c.getenv("PROMPTTUNE_TOKEN")), Hosts: o.hosts}
	if o.noToken {
		access.Token = ""
	} else if access.Token == "" {
		access.Token, access.Local = rand.Text(), true
	}
	host, _, err := net.SplitHostPort(o.address)
	if err != nil {
		return access, usagef("--addr must be a host and a port, such as 127.0.0.1:8765, not %q", o.address)
	}
	if !access.Shared() && len(o.hosts) > 0 {
		return access, usagef("--allow-host is for a server that others reach: put a secret in PROMPTTUNE_TOKEN")
	}
	if host != "" {
		access.Hosts = append(access.Hosts, host)
	}
	if own, err := os.Hostname(); err == nil && access.Shared() {
		access.Hosts = append(access.Hosts, own)
	}
	return access, nil
}

func newMCPCmd(c *console) *cobra.Command {
	var o service.Config
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve the catalog to an MCP client, on standard input and output",
		Long: `Serve the catalog to a client of the Model Context Protocol, on standard input
and output. The tools are list_prompts, get_prompt, run_prompt and, unless it is
read-only, store_prompt_version. Stored prompts also appear as MCP prompts.`,
		Example: "  prompttune mcp --catalog /path/to/prompts.db --read-only",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return runMCP(cmd.Context(), c, o) },
	}
	bindService(cmd, &o)
	return cmd
}

func runMCP(ctx context.Context, c *console, o service.Config) error {
	svc, err := newService(ctx, c, o)
	if err != nil {
		return err
	}
	defer svc.Close()
	return mcpserver.Serve(ctx, svc, c.release, c.stdin, c.stdout)
}
