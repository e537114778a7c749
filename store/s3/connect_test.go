package s3

import (
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"logpond/internal/testenv"
	"logpond/store"
	"logpond/store/storetest"
)

// expectError wants one line that has each part and no secret.
func expectError(t *testing.T, err error, parts ...string) {
	t.Helper()
	text := fmt.Sprint(err)
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("got %q, want %q in it", text, part)
		}
	}
	if strings.Contains(text, "hush") || strings.Contains(text, "\n") {
		t.Errorf("%q has a secret, or several lines", text)
	}
}

func tempFile(t *testing.T, text string) string {
	name := filepath.Join(t.TempDir(), "file")
	storetest.Must(t, os.WriteFile(name, []byte(text), 0o600))
	return name
}

func TestURLs(t *testing.T) {
	for location, want := range map[string]string{
		"s3://b": "s3://b", "S3A://b/": "s3://b", "s3://b.c-d//logs/": "s3://b.c-d/logs", "s3://b/a%20b/12:00@x/?.log#": "s3://b/a%20b/12:00@x/?.log#",
	} {
		target, err := parseTarget(location)
		if got := (&Store{target: target}).Location("."); err != nil || got != want {
			t.Errorf("%s: got %s and %v, want %s", location, got, err, want)
		}
	}
	for location, want := range map[string]string{
		"s3://id:hush@b/logs": "no credentials", "s3://id:hush/hush@b/logs": "no credentials", "s3://b/key?X-Amz-Signature=hush": "no query string",
		"s3://b?hush": "malformed", "s3:/b": "malformed", "s3:///logs": "malformed", "s3://host:9000/b": "s3.endpoint", "s3://b/\xff": "UTF-8",
	} {
		expectError(t, CheckURL(location), want)
	}
}

func TestOnlyAmazonsOwnHostsTakeTheBucketInTheirName(t *testing.T) {
	for host, want := range map[string]bool{
		"s3": true, "s3.eu-west-1": true, "s3-fips.dualstack.us-gov-west-1": true, "s3-accelerate": true, "bucket.vpce-1a-2b.s3.us-east-1.vpce": true,
		"ec2-192-0-2-1.compute-1": false, "s3-gateway-1.us-east-1.elb": false, "minio-1.elb.eu-west-1": false,
	} {
		if amazonS3.MatchString(host+".amazonaws.com") != want {
			t.Errorf("%s: got %v", host, !want)
		}
	}
}

func TestBadEndpointsAreExplained(t *testing.T) {
	setKeys(t, "id", secretKey, sessionToken)
	closed := httptest.NewServer(nil)
	closed.Close()
	page := func(text string) string {
		return serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, text) })
	}
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") })
	for _, c := range []struct {
		endpoint, want string
		isAway         bool
	}{
		{closed.URL, "connection refused", true},
		{serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }), "no answer in 1s", true},
		{serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }), "connection closed", true},
		{page("<html><body>Welcome</body></html>"), "does not answer as S3", false},
		{page("<p>a<br>b & c"), "does not answer as S3", false},
		{page(""), "does not answer as S3", false},
		{serve(t, http.NotFound), "does not answer as S3", false},
		{serve(t, http.RedirectHandler(elsewhere, http.StatusTemporaryRedirect).ServeHTTP), "status 307", false},
		{strings.Replace(elsewhere, "http", "https", 1), "not HTTPS", false},
		{strings.Replace(elsewhere, "//", "//id:hush@", 1), "no user, password", false},
		{elsewhere + "?token=hush", "query string", false},
		{strings.TrimPrefix(elsewhere, "http://"), "such as https://", false},
	} {
		limits := patient
		if c.isAway {
			limits.firstContact = time.Second
		}
		_, err := connect(t, c.endpoint, limits)
		if expectError(t, err, c.want, "s3.endpoint"); errors.Is(err, store.ErrAway) != c.isAway {
			t.Errorf("%v: counts as an outage is %v", err, !c.isAway)
		}
	}
}

func TestMistypedRegionIsNamed(t *testing.T) {
	setKeys(t, "id", secretKey, "")
	closed := httptest.NewServer(nil)
	closed.Close()
	_, err := New(t.Context(), "s3://bucket", store.Access{}, Settings{Endpoint: closed.URL, Region: "eu west"})
	expectError(t, err, "s3.region")

	s := &Store{target: target{bucket: "bucket"}, limits: patient}
	storetest.Must(t, s.configure(t.Context(), Settings{Endpoint: closed.URL}))
	s.server = amazon // the closed port stands in for it
	expectError(t, s.makeContact(t.Context()), "s3.region")
}

func TestPrivateAuthority(t *testing.T) {
	setKeys(t, "id", secretKey, "")
	server := httptest.NewUnstartedServer(newFake())
	server.EnableHTTP2, server.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	_, err := connect(t, server.URL, patient)
	expectError(t, err, "AWS_CA_BUNDLE")

	t.Setenv("AWS_CA_BUNDLE", tempFile(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))))
	s, err := connect(t, server.URL, patient)
	storetest.Must(t, err)
	storetest.Must(t, s.Put(t.Context(), "file", storetest.Noise(3<<20)))
	storetest.ExpectContent(t, s, "file", storetest.Noise(3<<20))
}

func TestSecretsThatAServerEchoesAreNotShown(t *testing.T) {
	setKeys(t, "id", secretKey, sessionToken)
	var signature atomic.Value
	_, err := connect(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, signed, _ := strings.Cut(r.Header.Get("Authorization"), "Signature=")
		signature.Store(signed)
		testenv.RefuseAsS3(w, http.StatusBadRequest, "Odd", "Cannot parse\n"+r.Header.Get("X-Amz-Security-Token")+" "+r.Header.Get("Authorization"))
	}), patient)
	if expectError(t, err, "Cannot parse", "(Odd)"); strings.Contains(err.Error(), signature.Load().(string)[:16]) {
		t.Errorf("%q has the signature", err)
	}
}

func TestBucketInAnotherRegion(t *testing.T) {
	setKeys(t, "id", secretKey, "")
	inIreland := func(saysWhere bool) string {
		bucket := newFake()
		return serve(t, func(w http.ResponseWriter, r *http.Request) {
			if strings.Contains(r.Header.Get("Authorization"), "/eu-west-1/") {
				bucket.ServeHTTP(w, r)
				return
			} else if saysWhere {
				w.Header().Set("X-Amz-Bucket-Region", "eu-west-1")
			}
			testenv.RefuseAsS3(w, http.StatusMovedPermanently, "PermanentRedirect", "Use another endpoint.")
		})
	}
	s, err := connect(t, inIreland(true), patient)
	storetest.Must(t, err)
	storetest.Must(t, s.Put(t.Context(), "file", nil))
	_, err = connect(t, inIreland(false), patient)
	expectError(t, err, "s3.region")
	_, err = New(t.Context(), "s3://bucket", store.Access{}, Settings{Endpoint: inIreland(false), Region: "eu-west-1"})
	storetest.Must(t, err)
}

const (
	containerRole = `{"AccessKeyId": "container", "SecretAccessKey": "hush", "Token": "hush", "Expiration": "2999-01-01T00:00:00Z"}`
	webIdentity   = `<AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials>
		<AccessKeyId>web</AccessKeyId><SecretAccessKey>hush</SecretAccessKey><SessionToken>hush</SessionToken><Expiration>2999-01-01T00:00:00Z</Expiration>
		</Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>`
)

func TestCredentialChain(t *testing.T) {
	roles := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/container":
			fmt.Fprint(w, containerRole)
		case "/":
			fmt.Fprint(w, webIdentity)
		default:
			http.NotFound(w, r)
		}
	})
	profiles := tempFile(t, "[default]\naws_access_key_id=file\naws_secret_access_key=hush\n[logs]\naws_access_key_id=profile\naws_secret_access_key=hush\n")
	type variables = map[string]string
	for _, c := range []struct {
		variables
		key, problem string
	}{
		{variables{"AWS_SHARED_CREDENTIALS_FILE": profiles, "AWS_ACCESS_KEY_ID": "variable", "AWS_SECRET_ACCESS_KEY": "hush"}, "variable", ""},
		{variables{"AWS_SHARED_CREDENTIALS_FILE": profiles}, "file", ""},
		{variables{"AWS_SHARED_CREDENTIALS_FILE": profiles, "AWS_PROFILE": "logs"}, "profile", ""},
		{variables{"AWS_WEB_IDENTITY_TOKEN_FILE": tempFile(t, "hush"), "AWS_ROLE_ARN": "arn:aws:iam::1:role/logs", "AWS_ENDPOINT_URL_STS": roles}, "web", ""},
		{variables{"AWS_CONTAINER_CREDENTIALS_FULL_URI": roles + "/container"}, "container", ""},
		{variables{}, "", "no AWS credentials: set AWS_ACCESS_KEY_ID"},
		{variables{"AWS_PROFILE": "typo"}, "", "typo; check s3.profile"},
		{variables{"AWS_CONTAINER_CREDENTIALS_FULL_URI": roles + "/gone?token=hush"}, "", "cannot get AWS credentials"},
		{variables{"AWS_CONFIG_FILE": tempFile(t, "[default]\ncredential_process = echo hush\n")}, "", "credential_process failed"},
	} {
		t.Run(c.key+c.problem, func(t *testing.T) {
			setKeys(t, "", "", "")
			for name, value := range c.variables {
				t.Setenv(name, value)
			}
			t.Setenv("AWS_ENDPOINT_URL_S3", serve(t, func(w http.ResponseWriter, r *http.Request) {
				if got := r.Header.Get("Authorization"); !strings.Contains(got, "Credential="+c.key+"/") {
					t.Errorf("signed as %s", got)
				}
				newFake().ServeHTTP(w, r)
			}))
			if _, err := connect(t, "", patient); c.problem == "" {
				storetest.Must(t, err)
			} else if expectError(t, err, c.problem); errors.Is(err, store.ErrAway) {
				t.Errorf("%v counts as an outage", err)
			}
		})
	}
}

func TestUnreachableSourceOfCredentialsIsAnOutage(t *testing.T) {
	setKeys(t, "", "", "")
	t.Setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusInsufficientStorage) // one that the SDK does not spend seconds retrying
	}))
	if _, err := connect(t, serve(t, newFake().ServeHTTP), patient); !errors.Is(err, store.ErrAway) {
		t.Errorf("got %v, want store.ErrAway", err)
	}
}

func useWebIdentity(t *testing.T, sts string) {
	t.Setenv("AWS_WEB_IDENTITY_TOKEN_FILE", tempFile(t, "hush"))
	t.Setenv("AWS_ROLE_ARN", "arn:aws:iam::1:role/logs")
	t.Setenv("AWS_ENDPOINT_URL_STS", sts)
	t.Setenv("AWS_MAX_ATTEMPTS", "1") // spares the SDK's own pauses
}

func TestThrottledSourceOfCredentialsIsAnOutage(t *testing.T) {
	setKeys(t, "", "", "")
	useWebIdentity(t, serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, "<ErrorResponse><Error><Type>Sender</Type><Code>Throttling</Code><Message>Rate exceeded</Message></Error></ErrorResponse>")
	}))
	if _, err := connect(t, serve(t, newFake().ServeHTTP), patient); !errors.Is(err, store.ErrAway) {
		t.Errorf("got %v, want store.ErrAway", err)
	}
}

// The SDK makes every caller wait for the one request that it has under way.
func TestFrozenRequestForCredentialsIsGivenUp(t *testing.T) {
	for answer, use := range map[string]func(*testing.T, string){
		webIdentity:   useWebIdentity,
		containerRole: func(t *testing.T, url string) { t.Setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", url) },
	} {
		t.Run("", func(t *testing.T) {
			setKeys(t, "", "", "")
			var requests atomic.Int64
			use(t, serve(t, func(w http.ResponseWriter, _ *http.Request) {
				if requests.Add(1) == 1 {
					<-t.Context().Done()
				}
				fmt.Fprint(w, answer)
			}))
			s := &Store{target: target{bucket: "bucket"}, limits: limits{stall: 200 * time.Millisecond, outage: 20 * time.Second}}
			storetest.Must(t, s.configure(t.Context(), Settings{Endpoint: serve(t, newFake().ServeHTTP)}))
			defer s.Close()
			storetest.ExpectNames(t, s, ".")
		})
	}
}
