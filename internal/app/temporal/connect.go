// Package temporal runs the work of package batch on Temporal, which does all the
// queueing, retrying and recovery. Payloads hold only paths and counts.
package temporal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"
)

// Temporal is a connection to a server. Its flags override the environment, which
// overrides the profile in Temporal's configuration file.
type Temporal struct {
	files   envconfig.LoadClientConfigProfileOptions
	given   envconfig.ClientConfigProfile
	tls     envconfig.ClientConfigTLS
	useTLS  bool
	flags   *pflag.FlagSet
	queue   string
	address string
	service client.Client
}

// Flags adds the flags of a connection, named as the temporal command names them.
func (t *Temporal) Flags(flags *pflag.FlagSet) {
	t.flags = flags
	flags.StringVar(&t.given.Address, "address", "", "the server's `host:port` (default: $TEMPORAL_ADDRESS, or 127.0.0.1:7233)")
	flags.StringVar(&t.given.Namespace, "namespace", "", "the `namespace` (default: $TEMPORAL_NAMESPACE, or default)")
	flags.StringVar(&t.given.APIKey, "api-key", "", "an API `key`, which turns TLS on (default: $TEMPORAL_API_KEY)")
	flags.BoolVar(&t.useTLS, "tls", false, "use TLS; --tls=false turns it off, whatever the profile says (default: $TEMPORAL_TLS)")
	flags.StringVar(&t.tls.ClientCertPath, "tls-cert-path", "", "the client's certificate `file`")
	flags.StringVar(&t.tls.ClientKeyPath, "tls-key-path", "", "the client's key `file`")
	flags.StringVar(&t.tls.ServerCACertPath, "tls-ca-path", "", "the `file` of the server's certificate authority")
	flags.StringVar(&t.tls.ServerName, "tls-server-name", "", "the `name` on the server's certificate")
	flags.StringVar(&t.files.ConfigFilePath, "config-file", "", "Temporal's TOML `file` of profiles (default: $TEMPORAL_CONFIG_FILE)")
	flags.StringVar(&t.files.ConfigFileProfile, "profile", "", "the `profile` in it (default: $TEMPORAL_PROFILE)")
	flags.StringVar(&t.queue, "task-queue", "occam", "the `queue` that jobs and workers share")
}

func (t *Temporal) options() (client.Options, error) {
	p, err := t.profile()
	if err != nil {
		return client.Options{}, err
	}
	p.Address, p.Namespace = cmp.Or(t.given.Address, p.Address, "127.0.0.1:7233"), cmp.Or(t.given.Namespace, p.Namespace)
	p.APIKey = cmp.Or(t.given.APIKey, p.APIKey)
	switch off, detailed := t.flags.Changed("tls") && !t.useTLS, cmp.Or(t.tls.ClientCertPath, t.tls.ClientKeyPath, t.tls.ServerCACertPath, t.tls.ServerName) != ""; {
	case off && detailed:
		return client.Options{}, errors.New("--tls=false leaves no use for the other --tls flags; give one or the others")
	case off:
		p.TLS = &envconfig.ClientConfigTLS{Disabled: true}
	case t.useTLS || detailed:
		c := cmp.Or(p.TLS, &envconfig.ClientConfigTLS{})
		c.ClientCertPath, c.ClientKeyPath = cmp.Or(t.tls.ClientCertPath, c.ClientCertPath), cmp.Or(t.tls.ClientKeyPath, c.ClientKeyPath)
		c.ServerCACertPath, c.ServerName = cmp.Or(t.tls.ServerCACertPath, c.ServerCACertPath), cmp.Or(t.tls.ServerName, c.ServerName)
		c.Disabled, p.TLS = false, c
	}
	return p.ToClientOptions(envconfig.ToClientOptionsRequest{})
}

// profile refuses the slips that Temporal's loader passes over, since each would
// send a job to the default server, or without TLS.
func (t *Temporal) profile() (p envconfig.ClientConfigProfile, err error) {
	if path := cmp.Or(t.files.ConfigFilePath, os.Getenv("TEMPORAL_CONFIG_FILE")); path != "" {
		if _, err := os.Stat(path); err != nil {
			return p, err
		}
	}
	for _, name := range []string{"TEMPORAL_TLS", "TEMPORAL_TLS_DISABLE_HOST_VERIFICATION"} {
		if value := os.Getenv(name); !slices.Contains([]string{"", "true", "false", "1", "0"}, strings.ToLower(value)) {
			return p, fmt.Errorf("%s is %q; set it to true or false", name, value)
		}
	}
	t.files.ConfigFileStrict = true
	return envconfig.LoadClientConfigProfile(t.files)
}

// connect dials the server once.
func (t *Temporal) connect(ctx context.Context) error {
	const patience = 4 * time.Second
	if t.service != nil {
		return nil
	}
	options, err := t.options()
	if err != nil {
		return fmt.Errorf("the settings for Temporal are unusable: %w", err)
	}
	options.Logger = log.NewStructuredLogger(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})))
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	t.address = options.HostPort
	if t.service, err = client.DialContext(ctx, options); err != nil {
		return fmt.Errorf("cannot reach Temporal at %s; start one with 'temporal server start-dev', or give --address\n(%w)", t.address, err)
	}
	return nil
}
