package onnx

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/gradwire/gradwire/internal/files/userfile"
	"github.com/gradwire/gradwire/onnx/internal/proto"
	"github.com/gradwire/gradwire/tensor"
)

// ReadTensor reads a file that holds one TensorProto, as ONNX's test data does.
func ReadTensor(path string) (*tensor.Tensor, error) {
	data, err := userfile.Read(path)
	if err != nil {
		return nil, err
	}
	// A graph may have named this file, by a path whose text leads to another folder than its links do.
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		resolved = path // a pipe
	}
	home, err := homeOf(resolved)
	if err != nil {
		return nil, err
	}
	message, err := proto.ReadTensor(context.Background(), data)
	var t *tensor.Tensor
	if err == nil {
		t, err = message.Load(home)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: this is not a whole ONNX tensor: %w", path, err)
	}
	return t, nil
}
