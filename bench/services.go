package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// services starts the stores that a part needs, with the project's scripts.
type services struct {
	scripts, work string
	hdfs          string // the URL of one that is running already, if any
}

// with runs use on the root of a store: local, hdfs or s3.
func (s services) with(kind string, use func(root string) error) error {
	switch {
	case kind == "local":
		return use(s.work)
	case kind == "hdfs" && s.hdfs != "":
		return use(s.hdfs)
	case kind == "hdfs":
		return s.run("hdfs.sh", "HDFS_PORT", "19300", use)
	case kind == "s3":
		return s.run("minio.sh", "S3_PORT", "18300", func(endpoint string) error {
			for name, value := range map[string]string{
				"AWS_ENDPOINT_URL": endpoint, "AWS_ENDPOINT_URL_S3": endpoint,
				"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "testsecret", "AWS_SESSION_TOKEN": "",
				"AWS_REGION": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true",
			} {
				if err := os.Setenv(name, value); err != nil {
					return err
				}
			}
			return use("s3://logpond")
		})
	}
	return fmt.Errorf("unknown store %q: there are local, hdfs and s3", kind)
}

func (s services) run(script, portVariable, usualPort string, use func(url string) error) error {
	do := func(action string) (string, error) {
		url, _, err := execute("env", "RUN="+s.work, portVariable+"="+cmp.Or(os.Getenv(portVariable), usualPort), filepath.Join(s.scripts, script), action)
		return url, err
	}
	url, err := do("start")
	if err != nil {
		return err
	}
	err = use(url)
	_, stopErr := do("stop")
	return errors.Join(err, stopErr)
}
