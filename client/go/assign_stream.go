package partitiond

import (
	"context"
	"errors"
	"io"

	"google.golang.org/grpc"

	pb "partitiond/partitiondv1"
)

// An assignStream is one AssignBuckets stream, which is never resumed once it is open.
type assignStream struct {
	client  *Client
	stream  grpc.ClientStream
	cancel  context.CancelFunc
	refused bool
	// Why the stream is over, if it is.
	ended *Error
}

// openStream may retry, since a stream has nothing to lose until it is open.
func (c *Client) openStream(ctx context.Context, open *pb.OpenAssigner) (*assignStream, error) {
	s := &assignStream{client: c}
	return s, c.retry(ctx, c.retryFor, func(ctx context.Context) *Error {
		life, cancel := context.WithCancel(context.WithoutCancel(ctx))
		defer context.AfterFunc(ctx, cancel)()
		both := &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}
		stream, err := c.conn.NewStream(life, both, "/partitiond.v1.PartitionService/AssignBuckets")
		s.stream, s.cancel = stream, cancel
		if err == nil {
			_, err = s.exchange(ctx, &pb.AssignBucketsRequest{Step: &pb.AssignBucketsRequest_Open{Open: open}})
		}
		if err != nil {
			cancel()
			return fromFailedCall(ctx, err, c.isClosed())
		}
		return nil
	})
}

// send gives the response, or the refusal that retries did not overcome, or [ErrAssignerLost].
func (s *assignStream) send(ctx context.Context, request *pb.AssignBucketsRequest) (response *pb.AssignBucketsResponse, err error) {
	err = s.client.retry(ctx, s.client.retryFor, func(ctx context.Context) *Error {
		if s.ended != nil {
			again := *s.ended
			again.Row = -1
			return &again
		}
		request.AfterRefusal = s.refused
		var failure error
		if response, failure = s.exchange(ctx, request); failure != nil {
			return s.abandon("the stream ended", fromFailedCall(ctx, failure, s.client.isClosed()))
		}
		if s.refused = response.GetRefusal() != nil; s.refused {
			return fromRefusal(ctx, response.GetRefusal())
		}
		return nil
	})
	return response, err
}

func (s *assignStream) exchange(ctx context.Context, request *pb.AssignBucketsRequest) (*pb.AssignBucketsResponse, error) {
	defer context.AfterFunc(ctx, s.cancel)()
	// If the stream has ended, it is the receiving side that says why.
	if err := s.stream.SendMsg(request); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	var response pb.AssignBucketsResponse
	return &response, s.stream.RecvMsg(&response)
}

// abandon ends the stream at once. Every later step fails for the same reason.
func (s *assignStream) abandon(why string, cause error) *Error {
	s.cancel()
	s.ended = assignerLost(why, cause)
	return s.ended
}

func (s *assignStream) close() {
	if s.ended == nil {
		s.ended = newError(ErrAssignerLost, "the assigner is closed")
		// Waiting for the end spares the server a cancelled call. How it ends no longer matters.
		_ = s.client.retry(context.Background(), 0, func(ctx context.Context) *Error {
			defer context.AfterFunc(ctx, s.cancel)()
			_ = s.stream.CloseSend()
			_ = s.stream.RecvMsg(new(pb.AssignBucketsResponse))
			return nil
		})
	}
	s.cancel()
}
