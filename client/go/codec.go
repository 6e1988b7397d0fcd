package partitiond

import (
	mathbits "math/bits"
	"sync"

	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/proto"
)

// A bufferPool keeps buffers by the power of two that holds them. gRPC's own clears each buffer
// that it lends, and makes a new one for most messages of over 1 MiB.
type bufferPool [mathbits.UintSize]sync.Pool

var messageBuffers bufferPool

func (p *bufferPool) Get(length int) *[]byte {
	class := mathbits.Len(uint(max(length, 1) - 1))
	if buffer, isKept := p[class].Get().(*[]byte); isKept {
		*buffer = (*buffer)[:length]
		return buffer
	}
	buffer := make([]byte, length, 1<<class)
	return &buffer
}

func (p *bufferPool) Put(buffer *[]byte) {
	if room := cap(*buffer); room > 0 {
		p[mathbits.Len(uint(room))-1].Put(buffer)
	}
}

// pooledCodec is gRPC's codec for protobuf, on messageBuffers.
type pooledCodec struct{}

func (pooledCodec) Name() string { return "proto" }

func (pooledCodec) Marshal(message any) (mem.BufferSlice, error) {
	typed := message.(proto.Message)
	buffer := messageBuffers.Get(proto.Size(typed))
	_, err := proto.MarshalOptions{UseCachedSize: true}.MarshalAppend((*buffer)[:0], typed)
	return mem.BufferSlice{mem.NewBuffer(buffer, &messageBuffers)}, err
}

func (pooledCodec) Unmarshal(data mem.BufferSlice, message any) error {
	whole := data.MaterializeToBuffer(&messageBuffers)
	defer whole.Free()
	return proto.Unmarshal(whole.ReadOnlyData(), message.(proto.Message))
}
