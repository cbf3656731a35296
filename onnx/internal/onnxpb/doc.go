// Package onnxpb has the Go bindings of ONNX's schema, onnx-ml.proto, which the ONNX project publishes under the Apache 2.0 licence.
package onnxpb

//go:generate ../../../scripts/generate-onnx
